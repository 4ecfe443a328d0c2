//~ devices: emulator nvidia
#include "check.h"

int main(void) {
  double *in = ramp(100), *out = ramp(100), *both = ramp(100), *scratch = ramp(100);
  int zeroed[100] = {7};
#pragma acc data copyin(in[:100]) copyout(out[10:50]) copy(both[0:100]) create(scratch[0:100]) \
    copyout(zero: zeroed)
  {
#pragma acc parallel loop default(present)
    for (int i = 10; i < 60; i++) {
      scratch[i] = in[i] + 1;
      out[i] = both[i] = 2 * scratch[i];
      in[i] = -1;
    }
    CHECK_EQUAL(both[10], 10);
  }
  for (int i = 0; i < 100; i++) {
    CHECK(in[i] == i && scratch[i] == i && zeroed[i] == 0);
    CHECK_EQUAL(out[i], i >= 10 && i < 60 ? 2 * i + 2 : i);
    CHECK_EQUAL(both[i], out[i]);
  }
}
