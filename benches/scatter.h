/* The particles, sizes and check of scatter.c and its twin. */
#include "bench.h"

enum { PER_CELL = 60 };

typedef struct {
  int count, nodes; /* the grid has nodes x nodes */
  double *x, *y, *charge;
} Particles;

/* In the order of their cells, as a particle-in-cell code keeps them. */
static Particles make_particles(int argc, char **argv) {
  int n = size_arg(argc, argv, 768, 256, 40);
  Particles s;
  s.count = PER_CELL * n * n, s.nodes = n + 1;
  s.x = random_doubles(s.count), s.y = random_doubles(s.count), s.charge = random_doubles(s.count);
  for (int cell = 0, p = 0; cell < n * n; cell++) {
    int end = PER_CELL * (cell + 1) - (cell + 1 < n * n ? (int)(PER_CELL / 2 * uniform()) : 0);
    for (; p < end; p++) s.x[p] += cell % n, s.y[p] += cell / n;
  }
  return s;
}

static void check_density(Particles s, const double *density) {
  int all = s.nodes * s.nodes;
  double *want = (double *)allocate(all * sizeof *want);
  memset(want, 0, all * sizeof *want);
  for (int p = 0; p < s.count; p++) {
    int i = (int)s.x[p], j = (int)s.y[p];
    for (int v = j; v < j + 2; v++)
      for (int u = i; u < i + 2; u++)
        want[v * s.nodes + u] += s.charge[p] * (1 - fabs(s.x[p] - u)) * (1 - fabs(s.y[p] - v));
  }
  for (int node = 0; node < all; node++) check(density[node], want[node], 1e-11);
  free(want);
}
