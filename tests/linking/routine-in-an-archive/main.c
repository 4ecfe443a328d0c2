//~ no-kernels
#include "check.h"

#pragma acc routine seq
int square(int x);

int main(void) {
  int a[100];
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 100; i++) a[i] = square(i);
  for (int i = 0; i < 100; i++) CHECK_EQUAL(a[i], i * i);
}
