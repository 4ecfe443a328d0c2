#include "check.h"

int main(void) {
  double *a = ramp(300);
#pragma acc parallel loop copy(a[0:300]) device_type(nvidia) vector_length(64) \
    dtype(radeon) num_gangs(2) device_type(*) vector_length(32)
  for (int i = 0; i < 300; i++) a[i] *= 2;
  for (int i = 0; i < 300; i++) CHECK_EQUAL(a[i], 2 * i);
}
