/* So that a missing `wait` shows without a GPU. */
//~ devices: emulator
#include "check.h"

int main(void) {
  int x = 0;
#pragma acc serial copy(x) async(1)
  x = 1;
  CHECK_EQUAL(x, 0);
#pragma acc wait
  CHECK_EQUAL(x, 1);
}
