/* A section of an array, unlike one of a pointer, is subscripted from the variable itself. */
#include "check.h"
#include <openacc.h>

int main(void) {
  long sums[20] = {0};
  int scratch[8] = {0}, out[3000];
#pragma acc parallel loop reduction(+: sums[0:20]) private(scratch[2:4]) copyout(out)
  for (int i = 0; i < 3000; i++) {
    for (int k = 0; k < 20; k++) sums[k] += k;
    scratch[2 + i % 4] = i;
    out[i] = scratch[2 + (i + 4) % 4];
    /* Every thread's copy starts from zero, so none sees another's terms. */
    if (sums[1] > 2999 && acc_on_device(acc_device_not_host)) out[i] = -1;
  }
  for (int k = 0; k < 20; k++) CHECK_EQUAL(sums[k], 3000 * k);
  for (int i = 0; i < 3000; i++) CHECK_EQUAL(out[i], i);
  for (int k = 0; k < 8; k++) CHECK_EQUAL(scratch[k], 0);
}
