// Three fused kernels an iteration, with the scalars on the device. The host learns the residual
// while the third one runs, so the device never waits for it.
#include "cg.h"
#include "limit.cuh"

constexpr int THREADS = 256, BATCH = 7, TILE = BATCH * THREADS;
struct Dots { double rr, pq; };  // one for each iteration, so that one memset clears them all

__device__ void add_up(double *total, double v) {
  v = block_reduce(v, Sum());
  if (threadIdx.x == 0) atomicAdd(total, v);
}

__global__ void begin(int pairs, const double2 *b, double2 *x, double2 *r, double2 *p, Dots *dots) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  double2 v = {0, 0};
  if (i < pairs) x[i] = v, r[i] = p[i] = v = b[i];
  add_up(&dots->rr, v.x * v.x + v.y * v.y);
}

// A block streams its rows' nonzeros into shared memory, coalesced; then each thread sums a row.
__global__ void multiply(System s, const double *__restrict__ p, double *q, Dots *dots) {
  __shared__ double products[TILE];
  int first = blockIdx.x * THREADS, row = first + threadIdx.x;
  int low = s.start[min(row, s.n)], high = s.start[min(row + 1, s.n)];
  int end = s.start[min(first + THREADS, s.n)];
  double sum = 0, own = row < s.n ? p[row] : 0;
  for (int base = s.start[first]; base < end; base += TILE) {
    int col[BATCH];
    double val[BATCH];
#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      int k = min(base + b * THREADS + (int)threadIdx.x, end - 1);
      col[b] = __ldcs(s.col + k), val[b] = __ldcs(s.val + k);
    }
#pragma unroll
    for (int b = 0; b < BATCH; b++) products[b * THREADS + threadIdx.x] = val[b] * p[col[b]];
    __syncthreads();
    for (int k = max(low, base); k < min(high, base + TILE); k++) sum += products[k - base];
    __syncthreads();
  }
  if (row < s.n) q[row] = sum;
  add_up(&dots->pq, own * sum);
}

__global__ void update_residual(int pairs, const double2 *__restrict__ q, double2 *__restrict__ r,
                                Dots *dots) {
  double alpha = dots->rr / dots->pq, rr = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < pairs; i += gridDim.x * THREADS) {
    double2 v = r[i], qi = q[i];
    r[i] = v = make_double2(v.x - alpha * qi.x, v.y - alpha * qi.y);
    rr += v.x * v.x + v.y * v.y;
  }
  add_up(&dots[1].rr, rr);
}

__global__ void advance(int pairs, const double2 *r, double2 *x, double2 *p, const Dots *dots) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= pairs) return;
  double2 ri = r[i], xi = x[i], pi = p[i];
  double alpha = dots->rr / dots->pq, beta = dots[1].rr / dots->rr;
  x[i] = make_double2(xi.x + alpha * pi.x, xi.y + alpha * pi.y);
  p[i] = make_double2(ri.x + beta * pi.x, ri.y + beta * pi.y);
}

int main(int argc, char **argv) {
  System s = make_system(argc, argv), device = s;
  require(s.n % 2 == 0, "the size is even");
  int pairs = s.n / 2, grid = blocks(pairs, THREADS), iterations = 0;
  int resident = min(grid, resident_blocks(update_residual, THREADS));
  device.start = to_device(s.start, s.n + 1), device.col = to_device(s.col, s.nnz);
  device.val = to_device(s.val, s.nnz), device.b = to_device(s.b, s.n);
  double2 *x = on_device<double2>(pairs), *r = on_device<double2>(pairs);
  double2 *p = on_device<double2>(pairs), *q = on_device<double2>(pairs);
  Dots *dots = on_device<Dots>(MAX_ITERATIONS + 1);
  double *rr, *solution = (double *)allocate(s.n * sizeof *solution);
  cudaEvent_t copied;
  ok(cudaMallocHost(&rr, sizeof *rr));
  ok(cudaEventCreateWithFlags(&copied, cudaEventDisableTiming));
  double seconds = seconds_of([&] {
    ok(cudaMemsetAsync(dots, 0, (MAX_ITERATIONS + 1) * sizeof *dots));
    begin<<<grid, THREADS>>>(pairs, (double2 *)device.b, x, r, p, dots);
    to_host(rr, &dots->rr, 1);
    double enough = TOLERANCE * TOLERANCE * *rr;
    for (iterations = 0; *rr > enough && iterations < MAX_ITERATIONS; iterations++) {
      Dots *current = dots + iterations;
      multiply<<<blocks(s.n, THREADS), THREADS>>>(device, (double *)p, (double *)q, current);
      update_residual<<<resident, THREADS>>>(pairs, q, r, current);
      ok(cudaMemcpyAsync(rr, &current[1].rr, sizeof *rr, cudaMemcpyDeviceToHost));
      ok(cudaEventRecord(copied));
      advance<<<grid, THREADS>>>(pairs, r, x, p, current);
      ok(cudaEventSynchronize(copied));
    }
  });

  to_host(solution, (double *)x, s.n);
  check_solution(s, solution, iterations);
  report_with_share("cg", seconds, 32.0 * s.n + iterations * (12.0 * s.nnz + 84.0 * s.n));
}
