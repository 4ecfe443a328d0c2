//~ devices: emulator nvidia
#include "check.h"

int main(void) {
  double *a = ramp(30), *absent = ramp(30);
#pragma acc enter data copyin(a[0:30])
  for (int i = 0; i < 30; i++) a[i] = -1;
#pragma acc update device(a[5:5])
#pragma acc update device(a[0:30]) if(0)
#pragma acc update self(absent[0:30]) if_present
#pragma acc parallel loop present(a)
  for (int i = 0; i < 30; i++) a[i] *= 2;
#pragma acc update self(a[0:10]) host(a[20:10])
#pragma acc exit data delete(a[0:30])
  for (int i = 0; i < 30; i++) CHECK_EQUAL(a[i], i < 5 || i >= 20 ? 2 * i : i < 10 ? -2 : -1);
}
