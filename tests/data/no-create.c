//~ devices: emulator nvidia
#include "check.h"
#include <openacc.h>

static void add(double *a, const double *optional, int use) {
#pragma acc parallel loop copy(a[0:50]) no_create(optional[0:50])
  for (int i = 0; i < 50; i++) a[i] += use ? optional[i] : 1;
}

int main(void) {
  double *a = ramp(50), *b = ramp(50);
#pragma acc data no_create(b[0:50])
  CHECK(!acc_is_present(b, sizeof *b));
  add(a, b, 0);
#pragma acc data copyin(b[0:50])
  add(a, b, 1);
  for (int i = 0; i < 50; i++) CHECK_EQUAL(a[i], 2 * i + 1);
}
