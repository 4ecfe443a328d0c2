/* The lattice, sizes and check of lbm.c and its twin. */
#include "bench.h"

enum { Q = 9 };
static const int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const double weight[Q] = {4. / 9,  1. / 9,  1. / 9,  1. / 9, 1. / 9,
                                 1. / 36, 1. / 36, 1. / 36, 1. / 36};
#define OMEGA 1.7

static int lbm_size(int argc, char **argv) { return size_arg(argc, argv, 2560, 1536, 200); }

static void check_lbm(int n, const double *from, const double *to) {
  size_t cells = (size_t)n * n;
  for (int y = 0; y < n; y++)
    for (int x = y % 3; x < n; x += 3) {
      double f[Q], rho = 0, ux = 0, uy = 0;
      for (int q = 0; q < Q; q++) {
        f[q] = from[q * cells + (y - cy[q] + n) % n * n + (x - cx[q] + n) % n];
        rho += f[q], ux += cx[q] * f[q], uy += cy[q] * f[q];
      }
      ux /= rho, uy /= rho;
      for (int q = 0; q < Q; q++) {
        double cu = cx[q] * ux + cy[q] * uy;
        double settled = weight[q] * rho * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
        check(to[q * cells + y * n + x], (1 - OMEGA) * f[q] + OMEGA * settled, 1e-12);
      }
    }
}
