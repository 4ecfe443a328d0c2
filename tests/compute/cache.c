#include "check.h"

int main(void) {
  int n = 777;
  double *a = ramp(n), *b = ramp(n);
#pragma acc parallel loop copyin(a[0:n]) copy(b[0:n])
  for (int i = 1; i < n - 1; i++) {
#pragma acc cache(readonly: a[i - 1:3])
    b[i] = a[i - 1] + a[i] + a[i + 1];
  }
  for (int i = 1; i < n - 1; i++) CHECK_EQUAL(b[i], 3 * i);
}
