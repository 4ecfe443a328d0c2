#include "check.h"

static void add(int n, int m, double *restrict a, const double *restrict b) {
#pragma acc kernels copy(a[0:n * m]) copyin(b[0:n * m])
  for (int j = 0; j < m; j++)   //~ no-info: sequential //~ info: vector
    for (int i = 0; i < n; i++) //~ no-info: sequential
      a[i * m + j] += b[i * m + j];
}

int main(void) {
  double *a = ramp(37 * 53), *b = ramp(37 * 53);
  add(37, 53, a, b);
  for (int i = 0; i < 37 * 53; i++) CHECK_EQUAL(a[i], 2 * i);
}
