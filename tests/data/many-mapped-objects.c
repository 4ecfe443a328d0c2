//~ devices: emulator nvidia
#include "check.h"
#include <openacc.h>

int main(void) {
  int n = 20000;
  double *a = ramp(2 * n);
  /* In a scattered order. */
  for (int i = 0; i < n; i++) acc_copyin(&a[2 * (i * 7919L % n)], sizeof *a);
  for (int i = 0; i < 2 * n; i++) CHECK_EQUAL(!acc_is_present(&a[i], sizeof *a), i % 2);
  double *one = &a[1234];
#pragma acc serial present(one[0:1])
  one[0] = -1;
  for (int i = 0; i < n; i++) acc_copyout(&a[2 * i], sizeof *a);
  for (int i = 0; i < 2 * n; i++) CHECK(a[i] == (i == 1234 ? -1 : i) && !acc_is_present(&a[i], 1));
}
