// Sums an array: each thread a stride of it, each warp by shuffles, each block with one atomic.
//
//     gwcxx -Minfo reduction.cu -o reduction && ./reduction
#include "cuda-check.h"
#include <vector>

__device__ long long warp_sum(long long value) {
  for (int by = warpSize / 2; by > 0; by /= 2) value += __shfl_down_sync(0xffffffff, value, by);
  return value;
}

__global__ void sum(int n, const int *values, unsigned long long *total) {
  __shared__ long long of_warp[32];
  long long own = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) own += values[i];

  int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  own = warp_sum(own);
  if (lane == 0) of_warp[warp] = own;
  __syncthreads();
  if (warp == 0) {
    own = warp_sum(threadIdx.x < blockDim.x / warpSize ? of_warp[lane] : 0);
    if (lane == 0) atomicAdd(total, own);
  }
}

int main() {
  const int n = 3000001;
  std::vector<int> values(n);
  unsigned long long expected = 0, total;
  for (int i = 0; i < n; i++) expected += values[i] = i % 1000;

  int *device_values, blocks, threads;
  unsigned long long *device_total;
  CUDA_CHECK(cudaMalloc(&device_values, n * sizeof(int)));
  CUDA_CHECK(cudaMalloc(&device_total, sizeof total));
  CUDA_CHECK(cudaMemcpy(device_values, values.data(), n * sizeof(int), cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemset(device_total, 0, sizeof total));

  CUDA_CHECK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, sum));
  sum<<<blocks, threads>>>(n, device_values, device_total);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaMemcpy(&total, device_total, sizeof total, cudaMemcpyDeviceToHost));
  printf("%d blocks of %d threads: %llu, expected %llu\n", blocks, threads, total, expected);
  return total != expected;
}
