/* The system, sizes and check of cg.c and its twin. */
#include "bench.h"

enum { MAX_ITERATIONS = 100 };
#define TOLERANCE 1e-8

typedef struct {
  int n, nnz, *start, *col;
  double *val, *b;
} System;

/* An implicit step of diffusion with uneven absorption on an m^3 grid, in CSR. */
static System make_system(int argc, char **argv) {
  int m = size_arg(argc, argv, 200, 80, 16);
  System s;
  s.n = m * m * m, s.nnz = 0;
  s.start = (int *)allocate((s.n + 1) * sizeof *s.start);
  s.col = (int *)allocate(7L * s.n * sizeof *s.col);
  s.val = (double *)allocate(7L * s.n * sizeof *s.val);
  for (int row = 0; row < s.n; row++) {
    int i = row / (m * m), j = row / m % m, k = row % m;
    int offset[7] = {-m * m, -m, -1, 0, 1, m, m * m};
    int inside[7] = {i > 0, j > 0, k > 0, 1, k < m - 1, j < m - 1, i < m - 1};
    s.start[row] = s.nnz;
    for (int d = 0; d < 7; d++)
      if (inside[d]) s.col[s.nnz] = row + offset[d], s.val[s.nnz++] = d == 3 ? 6.5 + uniform() : -1;
  }
  s.start[s.n] = s.nnz;
  s.b = random_doubles(s.n);
  return s;
}

static void check_solution(System s, const double *x, int iterations) {
  require(iterations < MAX_ITERATIONS, "the solve converges");
  double rr = 0, bb = 0;
  for (int row = 0; row < s.n; row++) {
    double r = s.b[row];
    for (int k = s.start[row]; k < s.start[row + 1]; k++) r -= s.val[k] * x[s.col[k]];
    rr += r * r, bb += s.b[row] * s.b[row];
  }
  check(sqrt(rr / bb), 0, 1.01 * TOLERANCE);
}
