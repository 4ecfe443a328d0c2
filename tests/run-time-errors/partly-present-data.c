//~ devices: emulator nvidia
#include "check.h"

int main(void) {
  double *halved = ramp(10);
#pragma acc enter data copyin(halved[0:5])
#pragma acc parallel loop copy(halved[0:10]) //~ fails: halved ... partly present
  for (int i = 0; i < 10; i++) halved[i] = 0;
}
