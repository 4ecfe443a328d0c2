#include "check.h"

int main(int argc, char **argv) {
  (void)argv;
  int n = 36 + argc, m = 19, l = 5;
  int (*a)[m][l] = calloc(n, sizeof *a);
#pragma acc data copy(a[0:n])
  {
#pragma acc parallel loop collapse(3)
    for (int i = 0; i < n; i++)
      for (int j = m - 1; j >= 0; j--)
        for (int k = 0; k < l; k++) a[i][j][k] += 1;
#pragma acc parallel loop tile(8, 4)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) a[i][j][0] += 10;
#pragma acc parallel loop gang vector tile(*, *)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) a[i][j][1] += 100;
#pragma acc parallel loop collapse(force: 2)
    for (int i = 0; i < n; i++) {
      int scaled = 1000 * i;
      for (int j = 0; j < m; j++) a[i][j][2] += scaled;
    }
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      const int want[] = {11, 101, 1 + 1000 * i, 1, 1};
      for (int k = 0; k < l; k++) CHECK_EQUAL(a[i][j][k], want[k]);
    }
}
