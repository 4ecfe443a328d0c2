//~ env: GANGWAY_NOTIFY=1
//~ stderr: upload
//~ stderr: download
//~ devices: emulator nvidia
#include "check.h"

static void add(int n, double *out, const double *x, const double *y) {
#pragma acc kernels
  for (int i = 0; i < n; i++) out[i] = x[i] + y[i];
}

int main(void) {
  int n = 5000;
  double *a = ramp(n), *b = ramp(n);
  add(n, a, a, b); //~ stderr: block=256x1
  for (int i = 0; i < n; i++) CHECK_EQUAL(a[i], 2 * i);
}
