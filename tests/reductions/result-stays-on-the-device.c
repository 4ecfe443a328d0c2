//~ devices: emulator nvidia
#include "check.h"

int main(void) {
  int sum = 1;
#pragma acc data copy(sum)
  {
    for (int repeat = 0; repeat < 3; repeat++) {
#pragma acc parallel loop reduction(+: sum) async
      for (int i = 0; i < 1000; i++) sum += 2;
    }
#pragma acc wait
    CHECK_EQUAL(sum, 1);
  }
  CHECK_EQUAL(sum, 6001);
}
