#include "check.h"

static double transpose(int planes, int m, int n, const double *in, double *out) {
  double sum = 0;
#pragma acc parallel loop collapse(3) reduction(+: sum) copyin(in[0:planes * m * n]) copy(out[0:planes * m * n])
  for (int p = 0; p < planes; p++) //~ info: 'in' transposed through shared memory
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        double value = in[(p * m + i) * n + j];
        out[(p * n + j) * m + i] += value;
        sum += value;
      }
  return sum;
}

int main(void) {
  int sizes[][2] = {{1, 1}, {32, 32}, {33, 95}, {130, 7}};
  for (int size = 0; size < 4; size++) {
    int m = sizes[size][0], n = sizes[size][1], all = 3 * m * n;
    double *in = ramp(all), *out = ramp(all);
    CHECK_EQUAL(transpose(3, m, n, in, out), 0.5 * all * (all - 1));
    for (int at = 0; at < all; at++) {
      int p = at / (m * n), j = at / m % n, i = at % m;
      CHECK_EQUAL(out[at], at + (p * m + i) * n + j);
    }
  }
}
