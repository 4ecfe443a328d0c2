/* A transposed matrix times a vector: few outputs, each a long sum down a column.
   Bound by memory bandwidth: 8 bytes per element. */
#include "gemvt.h"

static void gemvt(int n, double (*a)[n], const double *x, double *y) {
#if defined USE_OMP
#pragma omp target teams distribute parallel for
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop present(a[0:n], x[0:n], y[0:n])
#endif
  for (int j = 0; j < n; j++) {
    double sum = 0;
#pragma acc loop reduction(+: sum)
    for (int i = 0; i < n; i++)
      sum += a[i][j] * x[i];
    y[j] = sum;
  }
}

int main(int argc, char **argv) {
  int n = gemvt_size(argc, argv);
  double (*a)[n] = (void *)random_doubles((size_t)n * n);
  double *x = random_doubles(n), *y = allocate(n * sizeof *y);
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(to: a[0:n], x[0:n]) map(from: y[0:n])
#else
#pragma acc data copyin(a[0:n], x[0:n]) copyout(y[0:n])
#endif
  while (again(&t)) gemvt(n, a, x, y);

  check_gemvt(n, (double *)a, x, y);
  report("gemvt", median(&t));
}
