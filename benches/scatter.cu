// Runs of particles in one cell are summed in the thread and then in the warp, which leaves few
// atomics. The result is right for particles in any order.
#include "limit.cuh"
#include "scatter.h"

constexpr int EACH = 4;
struct __align__(16) Batch { double at[EACH]; };
static_assert(PER_CELL % EACH == 0, "the particles fill whole batches");

__device__ void flush(double *density, int nodes, int corner, double (&sum)[4]) {
#pragma unroll
  for (int c = 0; c < 4; c++) {
    atomicAdd(&density[corner + c / 2 * nodes + c % 2], sum[c]);
    sum[c] = 0;
  }
}

__global__ void deposit(int batches, const Batch *__restrict__ xs, const Batch *__restrict__ ys,
                        const Batch *__restrict__ charges, int nodes, double *density) {
  int batch = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, corner = -1;
  double sum[4] = {};
  if (batch < batches) {
    Batch x = xs[batch], y = ys[batch], charge = charges[batch];
#pragma unroll
    for (int e = 0; e < EACH; e++) {
      int i = x.at[e], j = y.at[e];
      if (e > 0 && j * nodes + i != corner) flush(density, nodes, corner, sum);
      corner = j * nodes + i;
      double wx = x.at[e] - i, high = charge.at[e] * (y.at[e] - j), low = charge.at[e] - high;
      sum[0] += low * (1 - wx), sum[1] += low * wx, sum[2] += high * (1 - wx), sum[3] += high * wx;
    }
  }
  int before = __shfl_up_sync(~0u, corner, 1);
  bool leads = lane == 0 || before != corner;
  unsigned later_leaders = __ballot_sync(~0u, leads) >> lane >> 1;
  int rest_of_run = later_leaders ? __ffs(later_leaders) : 32 - lane;
#pragma unroll
  for (int d = 1; d < 32; d *= 2)
#pragma unroll
    for (int c = 0; c < 4; c++) {
      double other = __shfl_down_sync(~0u, sum[c], d);
      if (d < rest_of_run) sum[c] += other;
    }
  if (leads && corner >= 0) flush(density, nodes, corner, sum);
}

int main(int argc, char **argv) {
  Particles s = make_particles(argc, argv);
  int all = s.nodes * s.nodes, batches = s.count / EACH;
  Batch *x = (Batch *)to_device(s.x, s.count), *y = (Batch *)to_device(s.y, s.count);
  Batch *charge = (Batch *)to_device(s.charge, s.count);
  double *density = (double *)allocate(all * sizeof *density), *ddensity = on_device<double>(all);
  auto launch = [&](int threads) {
    ok(cudaMemsetAsync(ddensity, 0, all * sizeof *ddensity));
    deposit<<<blocks(batches, threads), threads>>>(batches, x, y, charge, s.nodes, ddensity);
  };
  int threads = fastest({128, 256, 512}, launch);
  double seconds = seconds_of([&] { launch(threads); });

  to_host(density, ddensity, all);
  check_density(s, density);
  report_with_share("scatter", seconds, 24.0 * s.count + 8.0 * all);
}
