#include "check.h"

int main(void) {
  int n = 12, m = 34;
  double **a = malloc(n * sizeof *a);
  for (int i = 0; i < n; i++) a[i] = ramp(m);
#pragma acc data copy(a[0:n][0:m])
  {
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) a[i][j] += 100 * i;
#pragma acc update self(a[3:1][0:m])
    CHECK_EQUAL(a[3][1], 301);
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) CHECK_EQUAL(a[i][j], 100 * i + j);
}
