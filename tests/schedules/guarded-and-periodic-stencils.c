/* A nest's interior has no tests for edges. The two parts together must cover it once. */
#include "check.h"

static void guarded(int m, int n, const double *u, double *v) {
#pragma acc kernels
  for (int j = 0; j < m; j++) //~ info: without its edges
    for (int i = 0; i < n; i++) {
      double sum = v[j * n + i];
      if (j > 0) sum += u[(j - 1) * n + i];
      if (j < m - 1) sum += u[(j + 1) * n + i];
      if (i != 0) sum += u[j * n + i - 1];
      v[j * n + i] = sum;
    }
}

static void periodic(long n, const double *u, double *v) {
#pragma acc parallel loop copyin(u[0:n]) copy(v[0:n])
  for (long i = n - 1; i >= 0; i--) v[i] += u[(i + n - 2) % n] - u[(i + 1) % n]; //~ info: without its edges
}

/* This index ends by wrapping around, so no comparison orders its values. */
static void wrapping(unsigned long n, const double *u, double *v) {
#pragma acc parallel loop copyin(u[0:n]) copy(v[0:n])
  for (unsigned long i = n - 1; i + 1 > 0; i--) v[i] += i + 1 < n ? u[i + 1] : 0; //~ no-info: without its edges
}

int main(void) {
  int sizes[][2] = {{1, 3}, {2, 5}, {3, 40000}, {301, 203}};
  for (int size = 0; size < 4; size++) {
    int m = sizes[size][0], n = sizes[size][1], all = m * n;
    double *u = ramp(all), *v = ramp(all), *w = ramp(all), *x = ramp(all);
    guarded(m, n, u, v);
    periodic(all, u, w);
    wrapping(all, u, x);
    for (int at = 0; at < all; at++) {
      CHECK_EQUAL(v[at], at + (at >= n ? at - n : 0) + (at + n < all ? at + n : 0) + (at % n ? at - 1 : 0));
      CHECK_EQUAL(w[at], at + (at + all - 2) % all - (at + 1) % all);
      CHECK_EQUAL(x[at], at + (at + 1) % all);
    }
  }
}
