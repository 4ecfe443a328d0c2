#include "check.h"

int main(void) {
  int a[10];
#pragma acc data //~ warning: data
  {
#pragma acc parallel loop
    for (int i = 0; i < 10; i++) a[i] = i;
  }
  CHECK_EQUAL(a[9], 9);
}
