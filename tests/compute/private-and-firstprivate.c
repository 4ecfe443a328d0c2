#include "check.h"

int main(void) {
  int n = 1000, offset = 7, implicit = 1;
  double *a = ramp(n), *table = ramp(4), scratch[3], temporary = -1;
  struct { int low, high; } range = {2, 5};
#pragma acc parallel loop copy(a[0:n]) private(scratch, temporary) \
    firstprivate(offset, range, table[0:4])
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 3; k++) scratch[k] = a[i] + k;
    temporary = scratch[i % 3];
    a[i] = temporary + offset + range.high - range.low + table[i % 4];
  }
  for (int i = 0; i < n; i++) CHECK_EQUAL(a[i], i + i % 3 + 10 + i % 4);
  CHECK_EQUAL(temporary, -1);

#pragma acc parallel num_gangs(2) firstprivate(table[0:4]) copyout(a[0:2])
  {
    table[3] += ++implicit;
#pragma acc loop gang
    for (int i = 0; i < 2; i++) a[i] = table[3];
  }
  CHECK(a[0] == 5 && a[1] == 5);
  CHECK(table[3] == 3 && implicit == 1);
}
