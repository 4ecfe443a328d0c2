/* A sum over two rows that is no matrix product still reuses them as one does. */
#include "check.h"

static void distances(int m, int n, int l, const double *restrict a, double *restrict d) {
#pragma acc parallel loop collapse(2) copyin(a[0:m * l]) copyout(d[0:m * n])
  for (int i = 0; i < m; i++) //~ info: 'a' tiled in shared memory
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < l; k++) sum += fabs(a[i * l + k] - a[j * l + k]);
      d[i * n + j] = sum;
    }
}

int main(void) {
  int sizes[][3] = {{2, 1, 0}, {70, 33, 5}, {530, 517, 19}};
  for (int size = 0; size < 3; size++) {
    int m = sizes[size][0], n = sizes[size][1], l = sizes[size][2];
    double *a = ramp(m * l + 1), *d = ramp(m * n);
    distances(m, n, l, a, d);
    for (int at = 0; at < m * n; at++) CHECK_EQUAL(d[at], abs(at / n - at % n) * l * l);
  }
}
