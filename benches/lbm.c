/* One D2Q9 lattice-Boltzmann step on a periodic grid: stream, then collide.
   Bound by memory bandwidth: 144 bytes per cell. */
#include "lbm.h"

static void step(int n, double (*from)[n][n], double (*to)[n][n], double omega) {
#if defined USE_OMP
#pragma omp target teams distribute parallel for collapse(2)
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop collapse(2) present(from[0:Q], to[0:Q], cx, cy, weight)
#endif
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      double f[Q], rho = 0, ux = 0, uy = 0;
      for (int q = 0; q < Q; q++) {
        f[q] = from[q][(y - cy[q] + n) % n][(x - cx[q] + n) % n];
        rho += f[q];
        ux += cx[q] * f[q];
        uy += cy[q] * f[q];
      }
      ux /= rho;
      uy /= rho;
      for (int q = 0; q < Q; q++) {
        double cu = cx[q] * ux + cy[q] * uy;
        double settled = weight[q] * rho * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
        to[q][y][x] = f[q] + omega * (settled - f[q]);
      }
    }
}

int main(int argc, char **argv) {
  int n = lbm_size(argc, argv);
  double (*from)[n][n] = (void *)random_doubles((size_t)Q * n * n);
  double (*to)[n][n] = allocate(Q * sizeof *to);
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(to: from[0:Q], cx, cy, weight) map(from: to[0:Q])
#else
#pragma acc data copyin(from[0:Q], cx, cy, weight) copyout(to[0:Q])
#endif
  while (again(&t)) step(n, from, to, OMEGA);

  check_lbm(n, (double *)from, (double *)to);
  report("lbm", median(&t));
}
