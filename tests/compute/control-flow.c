#include "check.h"

#pragma acc routine seq
static int steps(int i) {
  int count = 0;
  for (long x = i; x != 1; count++) x = x % 2 ? 3 * x + 1 : x / 2;
  return count;
}

int main(void) {
  static int a[500];
#pragma acc parallel loop copy(a)
  for (int i = 1; i < 500; i++) {
    if (i % 7 == 0) continue;
    switch (i % 3) {
    case 0: a[i] = steps(i); break;
    case 1:
      while (1)
        if (++a[i] == i) break;
      break;
    default:
      if (i > 100) goto done;
      a[i] = -1;
    }
  done:;
  }
  for (int i = 1; i < 500; i++)
    CHECK_EQUAL(a[i], i % 7 == 0 ? 0 : i % 3 == 0 ? steps(i) : i % 3 == 1 ? i : -(i <= 100));
}
