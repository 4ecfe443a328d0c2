/* The sizes and check of gemvt.c and its twin. */
#include "bench.h"

static int gemvt_size(int argc, char **argv) { return size_arg(argc, argv, 10240, 4096, 500); }

static void check_gemvt(int n, const double *a, const double *x, const double *y) {
  double *want = (double *)allocate(n * sizeof *want);
  memset(want, 0, n * sizeof *want);
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) want[j] += a[i * n + j] * x[i];
  for (int j = 0; j < n; j++) check(y[j], want[j], 1e-12 * want[j]);
  free(want);
}
