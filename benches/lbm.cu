// A thread for each cell, with its nine loads in flight together and the lattice folded in.
#include "lbm.h"
#include "limit.cuh"

__global__ void step(int n, const double *__restrict__ from, double *__restrict__ to,
                     double omega) {
  constexpr int dx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x >= n) return;
  int column[3] = {x ? x - 1 : n - 1, x, x + 1 < n ? x + 1 : 0};
  int row[3] = {y ? y - 1 : n - 1, y, y + 1 < n ? y + 1 : 0};
  double f[Q], rho = 0, ux = 0, uy = 0;
#pragma unroll
  for (int q = 0; q < Q; q++) f[q] = from[(q * n + row[1 - dy[q]]) * n + column[1 - dx[q]]];
#pragma unroll
  for (int q = 0; q < Q; q++) {
    rho += f[q];
    if (dx[q]) ux += dx[q] * f[q];
    if (dy[q]) uy += dy[q] * f[q];
  }
  double inverse = 1 / rho;
  ux *= inverse, uy *= inverse;
  double rest = 1 - 1.5 * (ux * ux + uy * uy);
#pragma unroll
  for (int q = 0; q < Q; q++) {
    double w = q == 0 ? 4. / 9 : q < 5 ? 1. / 9 : 1. / 36, cu = dx[q] * ux + dy[q] * uy;
    to[(q * n + y) * n + x] = f[q] + omega * (w * rho * (rest + cu * (3 + 4.5 * cu)) - f[q]);
  }
}

int main(int argc, char **argv) {
  int n = lbm_size(argc, argv), all = Q * n * n;
  double *from = random_doubles(all), *to = (double *)allocate(all * sizeof *to);
  double *dfrom = to_device(from, all), *dto = on_device<double>(all);
  auto launch = [&](int threads) {
    step<<<dim3(blocks(n, threads), n), threads>>>(n, dfrom, dto, OMEGA);
  };
  int threads = fastest({128, 256, 512}, launch);
  poison(dto, all);
  double seconds = seconds_of([&] { launch(threads); });

  to_host(to, dto, all);
  check_lbm(n, from, to);
  report_with_share("lbm", seconds, 16.0 * all);
}
