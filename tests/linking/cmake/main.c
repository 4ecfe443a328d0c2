#include "check.h"

void add_one(int n, double *a);
void twice(int n, double *a);

int main(void) {
  CHECK_EQUAL(_OPENACC, 202211);
  double *a = ramp(100);
#pragma acc data copy(a[0:100])
  {
    add_one(100, a);
    twice(100, a);
  }
  for (int i = 0; i < 100; i++) CHECK_EQUAL(a[i], 2 * i + 2);
}
