// A block passes its ions through shared memory, so that device memory sees only coalesced
// 16-byte accesses. The layout stays an array of structs.
#include "limit.cuh"
#include "structs.h"

constexpr int THREADS = 128, WORDS = 2 * sizeof(Ion) / sizeof(double2);  // two ions a thread

__global__ void push(int words, double2 *ions, Vector field, double dt) {
  __shared__ union {
    double2 words[WORDS * THREADS];
    Ion ions[2 * THREADS];
  } tile;
  int first = blockIdx.x * WORDS * THREADS + threadIdx.x;
  double2 loaded[WORDS];
#pragma unroll
  for (int w = 0; w < WORDS; w++) loaded[w] = ions[min(first + w * THREADS, words - 1)];
#pragma unroll
  for (int w = 0; w < WORDS; w++) tile.words[w * THREADS + threadIdx.x] = loaded[w];
  __syncthreads();
#pragma unroll
  for (int half = 0; half < 2; half++) {
    Ion &ion = tile.ions[half * THREADS + threadIdx.x];
    double kick = ion.charge_per_mass * dt;
    ion.position.x += dt * (ion.velocity.x += kick * field.x);
    ion.position.y += dt * (ion.velocity.y += kick * field.y);
    ion.position.z += dt * (ion.velocity.z += kick * field.z);
  }
  __syncthreads();
#pragma unroll
  for (int w = 0; w < WORDS; w++)
    if (first + w * THREADS < words)
      ions[first + w * THREADS] = tile.words[w * THREADS + threadIdx.x];
}

int main(int argc, char **argv) {
  int n = structs_size(argc, argv), steps = 0;
  require(n % 2 == 0, "the size is even");
  Ion *start = random_ions(n), *ions = (Ion *)allocate(n * sizeof *ions);
  Ion *dions = to_device(start, n);
  double seconds = seconds_of([&] {
    push<<<blocks(n, 2 * THREADS), THREADS>>>(n / 2 * WORDS, (double2 *)dions, FIELD, DT);
    steps++;
  });

  to_host(ions, dions, n);
  check_ions(n, start, ions, steps);
  report_with_share("structs", seconds, 104.0 * n);
}
