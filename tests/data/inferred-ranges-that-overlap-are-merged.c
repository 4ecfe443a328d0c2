#include "check.h"

static void combine(int n, double *out, const double *x, const double *y) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[i] = x[i] + y[i];
}

int main(void) {
  double *a = ramp(150), *out = ramp(100);
  combine(100, out, a, a + 50);
  combine(100, out, out, out);
  for (int i = 0; i < 100; i++) CHECK_EQUAL(out[i], 4 * i + 100);
}
