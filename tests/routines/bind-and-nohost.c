//~ devices: emulator nvidia
#include "check.h"

#pragma acc routine seq nohost
int on_device(int x) { return 2 * x; }

#pragma acc routine seq bind(on_device)
int by_name(int x) { return -x; }

#pragma acc routine seq bind("on_device")
int by_string(int x) { return -x; }

int main(void) {
  int a[40];
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 40; i++) a[i] = by_name(i) + by_string(1);
  for (int i = 0; i < 40; i++) CHECK_EQUAL(a[i], 2 * i + 2);
  CHECK_EQUAL(by_name(3), -3);
}
