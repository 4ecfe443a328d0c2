#include "check.h"

int main(void) {
  int n = 500;
  double *a = ramp(n), *b = ramp(n), last = 0;
#pragma acc serial copy(a[0:n]) copyout(last)
  {
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
    last = a[n - 1];
  }
  CHECK_EQUAL(last, n * (n - 1) / 2);

#pragma acc parallel loop seq num_gangs(1) copy(b[0:n])
  for (int i = 1; i < n; i++) b[i] += b[i - 1]; //~ info: sequential
#pragma acc serial loop copy(b[0:n]) copyin(a[0:n])
  for (int i = 0; i < n; i++) b[i] -= a[i];
  for (int i = 0; i < n; i++) CHECK_EQUAL(b[i], 0);
}
