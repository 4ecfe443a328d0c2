/* A whole conjugate-gradient solve, from the usual routines, with its scalars on the host.
   Bound by memory bandwidth: an iteration moves 12 bytes per nonzero and, fused, 84 per row. */
#include "cg.h"

static void multiply(int n, const int *start, const int *col, const double *val,
                     const double *x, double *y) {
#if defined USE_OMP
#pragma omp target teams distribute parallel for
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop present(start[0:n + 1], col[0:start[n]], val[0:start[n]], \
    x[0:n], y[0:n])
#endif
  for (int row = 0; row < n; row++) {
    double sum = 0;
#pragma acc loop reduction(+: sum)
    for (int k = start[row]; k < start[row + 1]; k++)
      sum += val[k] * x[col[k]];
    y[row] = sum;
  }
}

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
#if defined USE_OMP
#pragma omp target teams distribute parallel for reduction(+: sum)
#elif defined USE_OMP_HOST
#pragma omp parallel for reduction(+: sum)
#else
#pragma acc parallel loop reduction(+: sum) present(x[0:n], y[0:n])
#endif
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

static int solve(System s, double *x, double *r, double *p, double *q) {
  int n = s.n, iterations = 0;
  const double *b = s.b;
#if defined USE_OMP
#pragma omp target teams distribute parallel for
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop present(b[0:n], x[0:n], r[0:n], p[0:n])
#endif
  for (int i = 0; i < n; i++) {
    x[i] = 0;
    r[i] = p[i] = b[i];
  }
  double rr = dot(n, r, r), enough = TOLERANCE * TOLERANCE * rr;
  for (; rr > enough && iterations < MAX_ITERATIONS; iterations++) {
    multiply(n, s.start, s.col, s.val, p, q);
    double alpha = rr / dot(n, p, q), previous = rr;
    rr = 0;
#if defined USE_OMP
#pragma omp target teams distribute parallel for reduction(+: rr)
#elif defined USE_OMP_HOST
#pragma omp parallel for reduction(+: rr)
#else
#pragma acc parallel loop reduction(+: rr) present(x[0:n], r[0:n], p[0:n], q[0:n])
#endif
    for (int i = 0; i < n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      rr += r[i] * r[i];
    }
    double beta = rr / previous;
#if defined USE_OMP
#pragma omp target teams distribute parallel for
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop present(r[0:n], p[0:n])
#endif
    for (int i = 0; i < n; i++)
      p[i] = r[i] + beta * p[i];
  }
  return iterations;
}

int main(int argc, char **argv) {
  System s = make_system(argc, argv);
  int n = s.n, iterations = 0;
  double *x = allocate(n * sizeof *x), *r = allocate(n * sizeof *r);
  double *p = allocate(n * sizeof *p), *q = allocate(n * sizeof *q);
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(to: s.start[0:n + 1], s.col[0:s.nnz], s.val[0:s.nnz], s.b[0:n]) \
    map(from: x[0:n]) map(alloc: r[0:n], p[0:n], q[0:n])
#else
#pragma acc data copyin(s.start[0:n + 1], s.col[0:s.nnz], s.val[0:s.nnz], s.b[0:n]) \
    copyout(x[0:n]) create(r[0:n], p[0:n], q[0:n])
#endif
  while (again(&t)) iterations = solve(s, x, r, p, q);

  check_solution(s, x, iterations);
  report("cg", median(&t));
}
