// A thread for each system. The forward sweep stays in shared memory, which leaves room for few
// threads, so each asks the L2 cache for a later batch of rows while it eliminates this one.
#include "limit.cuh"
#include "tridiagonal.h"

struct Row { double a, b, c, d; };

constexpr int AHEAD = 16;

__device__ void prefetch(const double *p) { asm volatile("prefetch.global.L2 [%0];" ::"l"(p)); }

template <int BATCH> __global__ __launch_bounds__(32, 1) void solve(Systems s) {
  extern __shared__ double2 sweep[];  // [level][thread]: the upper diagonal and the right side
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= s.columns) return;
  auto load = [&](int k) {
    int p = k * s.columns + column;
    if (k >= s.levels) return Row{0, 1, 0, 0};
    return Row{__ldcs(s.a + p), __ldcs(s.b + p), __ldcs(s.c + p), __ldcs(s.d + p)};
  };
  double upper = 0, right = 0;
  for (int k = 0; k < s.levels; k += BATCH) {
    Row rows[BATCH];
#pragma unroll
    for (int r = 0; r < BATCH; r++) rows[r] = load(k + r);
    if (k + AHEAD + BATCH <= s.levels) {
#pragma unroll
      for (int r = 0; r < BATCH; r++) {
        int p = (k + AHEAD + r) * s.columns + column;
        prefetch(s.a + p), prefetch(s.b + p), prefetch(s.c + p), prefetch(s.d + p);
      }
    }
#pragma unroll
    for (int r = 0; r < BATCH; r++) {
      double pivot = 1 / (rows[r].b - rows[r].a * upper);
      upper = rows[r].c * pivot;
      right = (rows[r].d - rows[r].a * right) * pivot;
      if (k + r < s.levels) sweep[(k + r) * blockDim.x + threadIdx.x] = make_double2(upper, right);
    }
  }
  double x = 0;
#pragma unroll 8
  for (int k = s.levels - 1; k >= 0; k--) {
    double2 row = sweep[k * blockDim.x + threadIdx.x];
    s.x[k * s.columns + column] = x = row.y - row.x * x;
  }
}

int main(int argc, char **argv) {
  Systems s = make_systems(argc, argv), device = s;
  int all = s.columns * s.levels, threads = 32, shared = s.levels * threads * sizeof(double2);
  device.a = to_device(s.a, all), device.b = to_device(s.b, all), device.c = to_device(s.c, all);
  device.d = to_device(s.d, all), device.x = on_device<double>(all);
  auto kernel = [](int batch) { return batch == 4 ? solve<4> : batch == 8 ? solve<8> : solve<16>; };
  auto batches = {4, 8, 16};
  for (int batch : batches)
    ok(cudaFuncSetAttribute(kernel(batch), cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  auto launch = [&](int batch) {
    kernel(batch)<<<blocks(s.columns, threads), threads, shared>>>(device);
  };
  int batch = fastest(batches, launch);
  poison(device.x, all);
  double seconds = seconds_of([&] { launch(batch); });

  to_host(s.x, device.x, all);
  check_systems(s);
  report_with_share("tridiagonal", seconds, 40.0 * all - 16.0 * s.columns);
}
