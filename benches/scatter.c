/* Cloud-in-cell deposit of particles' charge on a grid, by atomic updates.
   Bound by memory bandwidth once neighbors' updates are combined: 24 bytes per particle. */
#include "scatter.h"

static void deposit(int count, const double *x, const double *y, const double *charge, int n,
                    double (*density)[n]) {
#if defined USE_OMP
#pragma omp target teams distribute parallel for collapse(2)
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop collapse(2) present(density[0:n])
#endif
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      density[j][i] = 0;
#if defined USE_OMP
#pragma omp target teams distribute parallel for
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop present(x[0:count], y[0:count], charge[0:count], density[0:n])
#endif
  for (int p = 0; p < count; p++) {
    int i = (int)x[p], j = (int)y[p];
    double wx[2] = {1 - (x[p] - i), x[p] - i}, wy[2] = {1 - (y[p] - j), y[p] - j};
    for (int v = 0; v < 2; v++)
      for (int u = 0; u < 2; u++) {
#if defined USE_OMP || defined USE_OMP_HOST
#pragma omp atomic update
#else
#pragma acc atomic update
#endif
        density[j + v][i + u] += charge[p] * wx[u] * wy[v];
      }
  }
}

int main(int argc, char **argv) {
  Particles s = make_particles(argc, argv);
  int count = s.count, n = s.nodes;
  double *x = s.x, *y = s.y, *charge = s.charge, (*density)[n] = allocate(n * sizeof *density);
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(to: x[0:count], y[0:count], charge[0:count]) map(from: density[0:n])
#else
#pragma acc data copyin(x[0:count], y[0:count], charge[0:count]) copyout(density[0:n])
#endif
  while (again(&t)) deposit(count, x, y, charge, n, density);

  check_density(s, (double *)density);
  report("scatter", median(&t));
}
