/* Threads take several planes at once, and start where the rows do. */
#include "check.h"

static void sweep(int l, int m, int n, const double *u, double *v) {
#pragma acc kernels
  for (int i = 1; i < l - 1; i++) //~ info: iterations to a thread
    for (int j = m - 2; j > 0; j--)
      for (int k = 3; k < n - 1; k++)
        v[(i * m + j) * n + k] = u[((i - 1) * m + j) * n + k] + u[((i + 1) * m + j + 1) * n + k - 3];
}

int main(void) {
  int sizes[][3] = {{2, 5, 9}, {3, 3, 5}, {9, 8, 67}, {12, 21, 130}};
  for (int size = 0; size < 4; size++) {
    int l = sizes[size][0], m = sizes[size][1], n = sizes[size][2];
    double *u = ramp(l * m * n), *v = ramp(l * m * n);
    sweep(l, m, n, u, v);
    for (int at = 0; at < l * m * n; at++) {
      int i = at / (m * n), j = at / n % m, k = at % n;
      int inside = i > 0 && i < l - 1 && j > 0 && j < m - 1 && k >= 3 && k < n - 1;
      CHECK_EQUAL(v[at], inside ? 2 * at + n - 3 : at);
    }
  }
}
