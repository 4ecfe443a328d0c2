#include "check.h"

int main(void) {
  int a[50] = {0}, b[50], c[50], d[50] = {0};
#pragma acc data pcopyin(a) pcopyout(b) pcreate(c) pcopy(d)
#pragma acc parallel loop present_or_copyin(a) present_or_copyout(b) present_or_create(c) \
    present_or_copy(d)
  for (int i = 0; i < 50; i++) c[i] = a[i] + i, b[i] = c[i], d[i] += 2 * c[i];
  for (int i = 0; i < 50; i++) CHECK(b[i] == i && d[i] == 2 * i);
}
