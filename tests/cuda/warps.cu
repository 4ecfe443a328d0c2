// Shuffles, votes, matches and groups, with whole warps and with parts of them.
#include "check.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;

// A kernel counts its own mistakes, and the lowest line that has one.
__device__ int first_wrong = 9999;
#define EXPECT(holds) ((holds) ? 0 : atomicMin(&first_wrong, __LINE__))

__global__ void whole() { //~ info: vector loops around ... warp functions
  int i = threadIdx.y * blockDim.x + threadIdx.x, lane = i % 32, first = i - lane;
  EXPECT(__shfl_sync(~0u, i, 35) == first + 3);
  EXPECT(__shfl_sync(~0u, i + 0.5, 2, 8) == (i & ~7) + 2.5);
  EXPECT(__shfl_up_sync(~0u, i, 3, 16) == (lane % 16 < 3 ? i : i - 3));
  EXPECT(__shfl_down_sync(~0u, (long long)i << 33, 5) == (long long)(lane > 26 ? i : i + 5) << 33);
  EXPECT(__shfl_xor_sync(~0u, (float)i, 9) == (i ^ 9));
  EXPECT(__ballot_sync(~0u, i % 4 == 1) == 0x22222222);
  EXPECT(__any_sync(~0u, i == 40) == (first == 32));
  EXPECT(__all_sync(~0u, i != 40) == (first != 32));
}

// Warps take different ways, and go round a different number of times.
__global__ void apart() { //~ info: vector loops around ... warp functions
  __shared__ int box[96];
  int i = threadIdx.x, warp = i / 32, value = i;
  for (int turn = 0; turn <= warp; turn++) value = __shfl_sync(~0u, value, i + 1);
  EXPECT(value == warp * 32 + (i + warp + 1) % 32);
  if (warp == 1) {
    box[i] = i;
    __syncwarp();
    EXPECT(box[i ^ 31] == (i ^ 31));
  } else {
    EXPECT(__ballot_sync(~0u, i < 70) == (warp ? 63 : ~0u));
  }
  __syncthreads();
  EXPECT(box[32 + i % 32] == 32 + i % 32);
}

__global__ void parts() { //~ info: one by one ... leave out some lanes
  int lane = threadIdx.x % 32, are_same;
  unsigned odd = __ballot_sync(~0u, lane % 2);
  if (lane % 2) {
    EXPECT(__shfl_xor_sync(odd, lane, 2) == (lane ^ 2));
    EXPECT(__reduce_add_sync(odd, lane) == 256 && __reduce_min_sync(odd, -lane) == -31);
  } else {
    EXPECT(__match_any_sync(~odd, lane / 8 * 1.5) == 0x55u << lane / 8 * 8);
    EXPECT(__match_all_sync(~odd, 7, &are_same) == ~odd && are_same);
  }
}

__global__ void groups() { //~ info: one by one
  cg::thread_block block = cg::this_thread_block();
  int i = block.thread_rank();
  auto warp = cg::tiled_partition<32>(block);
  cg::thread_block_tile<4> four = cg::tiled_partition<4>(warp);
  EXPECT(warp.meta_group_rank() == unsigned(i / 32) && warp.meta_group_size() == 2 && four.meta_group_size() == 8);
  EXPECT(cg::reduce(warp, i, cg::plus<int>()) == i / 32 * 1024 + 496);
  EXPECT(cg::reduce(four, i, cg::greater<int>()) == (i | 3));
  EXPECT(four.shfl(make_float3(i, 1, -i), 1).z == -(i / 4 * 4 + 1) && four.ballot(i % 2) == 10);
  EXPECT(cg::exclusive_scan(four, 2) == i % 4 * 2);
  cg::thread_group eight = cg::tiled_partition(block, 8);
  eight.sync();
  EXPECT(eight.size() == 8 && eight.thread_rank() == unsigned(i % 8));
  cg::coalesced_group third = cg::labeled_partition(warp, i % 32 % 3);
  EXPECT(third.thread_rank() == unsigned(i % 32 / 3) && third.shfl(i, 0) == i / 32 * 32 + i % 32 % 3);
  EXPECT(cg::reduce(third, 1, cg::plus<int>()) == (i % 32 % 3 == 2 ? 10 : 11));
  cg::sync(block);
  EXPECT(cg::this_grid().thread_rank() == blockIdx.x * 64 + i);
}

// One atomic for however many lanes are active.
__global__ void aggregated(int *count, int *slots) { //~ info: one by one
  if (threadIdx.x % 3) return;
  cg::coalesced_group active = cg::coalesced_threads();
  int first = active.thread_rank() ? 0 : atomicAdd(count, active.size());
  slots[active.shfl(first, 0) + active.thread_rank()]++;
}

// As NVIDIA's own examples have it: only the leader sets `first`, and the mask has all 32 bits.
__global__ void led(int *count, int *slots, int lanes) {
  int first, lane = threadIdx.x % 32;
  if (lane == 0) first = atomicAdd(count, __popc((1u << lanes) - 1)); //~ warning: uninitialized
  slots[__shfl_sync(~0u, first, 0) + lane]++;
}

// The last steps of a reduction as older books write them.
__global__ void volatile_tail(int *out) { //~ info: one by one ... in step
  __shared__ int part[64];
  volatile int *own = part + threadIdx.x;
  *own = threadIdx.x;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  for (int by = 32; by; by /= 2) *own = *own + own[by];
  if (threadIdx.x == 0) *out = *own;
}

// Every lane takes part, so the loops can keep them in step.
__global__ void volatile_rotation(int *out, int turns) { //~ info: vector loop
  __shared__ volatile int ring[32];
  ring[threadIdx.x] = threadIdx.x;
  for (int turn = 0; turn < turns; turn++) ring[threadIdx.x] = ring[(threadIdx.x + 31) % 32];
  out[threadIdx.x] = ring[threadIdx.x];
}

// The first warp waits for the last, and one lane of each warp takes a lock.
__global__ void waiting(int *lock, int *total) { //~ info: one by one
  __shared__ volatile int is_ready;
  if (threadIdx.x == 0) is_ready = 0;
  __syncthreads();
  if (threadIdx.x % 32) return;
  if (threadIdx.x == 96) is_ready = 1;
  while (!is_ready) {}
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  *(volatile int *)total = *(volatile int *)total + 1;
  __threadfence();
  atomicExch(lock, 0);
}

int main() {
  whole<<<2, dim3(12, 8)>>>();
  apart<<<2, 96>>>();
  parts<<<1, 64>>>();
  groups<<<2, dim3(16, 4)>>>();
  int line;
  OK(cudaMemcpyFromSymbol(&line, first_wrong, sizeof line));
  CHECK_EQUAL(line, 9999);

  Array<int> count(1), slots(2 * 34), sum(1), lock(1), total(1);
  aggregated<<<2, 100>>>(count, slots);
  CHECK_ALL(slots, 1);
  Array<int> taken(1), places(64);
  led<<<1, 64>>>(taken, places, 32);
  CHECK_ALL(places, 1);
  volatile_tail<<<1, 64>>>(sum);
  CHECK_ALL(sum, 63 * 32);
  Array<int> ring(32);
  volatile_rotation<<<1, 32>>>(ring, 3);
  CHECK_ALL(ring, (i + 29) % 32);
  waiting<<<5, 128>>>(lock, total);
  CHECK_ALL(total, 20);
}
