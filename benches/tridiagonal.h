/* The systems, sizes and check of tridiagonal.c and its twin. */
#include "bench.h"

enum { MAX_LEVELS = 128 };

/* Row k of system s is a x[k - 1] + b x[k] + c x[k + 1] = d, at index k * columns + s. */
typedef struct {
  int columns, levels;
  double *a, *b, *c, *d, *x;
} Systems;

static Systems make_systems(int argc, char **argv) {
  int n = size_arg(argc, argv, 640, 400, 100);
  Systems s;
  s.columns = n * n, s.levels = (n + 9) / 10;
  require(s.levels <= MAX_LEVELS, "the size is at most 1280");
  size_t all = (size_t)s.columns * s.levels;
  s.a = random_doubles(all), s.b = random_doubles(all), s.c = random_doubles(all);
  s.d = random_doubles(all), s.x = (double *)allocate(all * sizeof *s.x);
  for (size_t p = 0; p < all; p++) s.b[p] += 2; /* dominant, so no pivoting is needed */
  return s;
}

static void check_systems(Systems s) {
  long all = (long)s.columns * s.levels;
  for (long p = 0; p < all; p++) {
    double below = p >= s.columns ? s.a[p] * s.x[p - s.columns] : 0;
    double above = p + s.columns < all ? s.c[p] * s.x[p + s.columns] : 0;
    check(below + s.b[p] * s.x[p] + above, s.d[p], 1e-13);
  }
}
