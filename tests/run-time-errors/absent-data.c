//~ devices: emulator nvidia
#include "check.h"

int main(void) {
  double *forgotten = ramp(10);
#pragma acc parallel loop present(forgotten[0:10]) //~ fails: forgotten ... not present
  for (int i = 0; i < 10; i++) forgotten[i] = 0;
}
