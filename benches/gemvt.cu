// Each thread sums two columns over a band of rows; the bands meet in atomics.
#include "gemvt.h"
#include "limit.cuh"

constexpr int THREADS = 256;

__global__ void gemvt(int n, int band, const double2 *__restrict__ a, const double *__restrict__ x,
                      double *y) {
  int pairs = n / 2, j = blockIdx.x * THREADS + threadIdx.x, top = blockIdx.y * band;
  if (j >= pairs) return;
  double2 sum = {0, 0};
#pragma unroll 8
  for (int i = top; i < min(top + band, n); i++) {
    double2 v = a[i * pairs + j];
    sum.x += v.x * x[i], sum.y += v.y * x[i];
  }
  atomicAdd(&y[2 * j], sum.x);
  atomicAdd(&y[2 * j + 1], sum.y);
}

int main(int argc, char **argv) {
  int n = gemvt_size(argc, argv), all = n * n;
  require(n % 2 == 0, "the size is even");
  double *a = random_doubles(all), *x = random_doubles(n), *y = (double *)allocate(n * sizeof *y);
  double *da = to_device(a, all), *dx = to_device(x, n), *dy = on_device<double>(n);
  auto launch = [&](int band) {
    ok(cudaMemsetAsync(dy, 0, n * sizeof *dy));
    dim3 grid(blocks(n / 2, THREADS), blocks(n, band));
    gemvt<<<grid, THREADS>>>(n, band, (double2 *)da, dx, dy);
  };
  int band = fastest({32, 64, 128, 256, 512}, launch);
  double seconds = seconds_of([&] { launch(band); });

  to_host(y, dy, n);
  check_gemvt(n, a, x, y);
  report_with_share("gemvt", seconds, 8.0 * all + 16.0 * n);
}
