/* The Thomas algorithm in every column of a grid, as in implicit vertical diffusion.
   Bound by memory bandwidth: 40 bytes per unknown, if the forward sweep stays on the chip. */
#include "tridiagonal.h"

static void solve(int m, int n, double (*a)[m], double (*b)[m], double (*c)[m], double (*d)[m],
                  double (*x)[m]) {
#if defined USE_OMP
#pragma omp target teams distribute parallel for
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop present(a[0:n], b[0:n], c[0:n], d[0:n], x[0:n])
#endif
  for (int s = 0; s < m; s++) {
    double upper[MAX_LEVELS], right[MAX_LEVELS];
    upper[0] = c[0][s] / b[0][s];
    right[0] = d[0][s] / b[0][s];
    for (int k = 1; k < n; k++) {
      double pivot = 1 / (b[k][s] - a[k][s] * upper[k - 1]);
      upper[k] = c[k][s] * pivot;
      right[k] = (d[k][s] - a[k][s] * right[k - 1]) * pivot;
    }
    x[n - 1][s] = right[n - 1];
    for (int k = n - 2; k >= 0; k--)
      x[k][s] = right[k] - upper[k] * x[k + 1][s];
  }
}

int main(int argc, char **argv) {
  Systems s = make_systems(argc, argv);
  int m = s.columns, n = s.levels;
  double (*a)[m] = (void *)s.a, (*b)[m] = (void *)s.b, (*c)[m] = (void *)s.c;
  double (*d)[m] = (void *)s.d, (*x)[m] = (void *)s.x;
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(to: a[0:n], b[0:n], c[0:n], d[0:n]) map(from: x[0:n])
#else
#pragma acc data copyin(a[0:n], b[0:n], c[0:n], d[0:n]) copyout(x[0:n])
#endif
  while (again(&t)) solve(m, n, a, b, c, d, x);

  check_systems(s);
  report("tridiagonal", median(&t));
}
