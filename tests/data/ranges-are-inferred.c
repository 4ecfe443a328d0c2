#include "check.h"

static void smooth(int n, double *to, const double *from) {
#pragma acc parallel loop //~ info: copyin ... from
  for (int i = 1; i < n - 1; i++) to[i] = from[i - 1] + from[i + 1];
}

/* The elements between the written ones must survive the copy back. */
static void mark_even(int n, double *a) {
#pragma acc kernels
  for (int i = 0; i < n; i += 2) a[i] = -1;
}

static void transpose(int n, int m, double *to, const double *from) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) to[j * n + i] = from[i * m + j];
}

int main(void) {
  double *a = ramp(600), *b = ramp(600);
  smooth(0, NULL, NULL);
  smooth(600, a, b);
  mark_even(600, a);
  for (int i = 0; i < 599; i++) CHECK_EQUAL(a[i], i % 2 ? 2 * i : -1);
  CHECK_EQUAL(a[599], 599);
  transpose(20, 30, a, b);
  for (int i = 0; i < 600; i++) CHECK_EQUAL(a[i], i % 20 * 30 + i / 20);
}
