// Adds two vectors: one thread for each element.
//
//     gwcxx vector-add.cu -o vector-add && ./vector-add
#include "cuda-check.h"
#include <vector>

__global__ void add(int n, const float *a, const float *b, float *sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

int main() {
  const int n = 1000000, threads = 256;
  const size_t bytes = n * sizeof(float);
  std::vector<float> a(n), b(n), sum(n);
  for (int i = 0; i < n; i++) a[i] = i, b[i] = 2 * i;

  float *device_a, *device_b, *device_sum;
  CUDA_CHECK(cudaMalloc(&device_a, bytes));
  CUDA_CHECK(cudaMalloc(&device_b, bytes));
  CUDA_CHECK(cudaMalloc(&device_sum, bytes));
  CUDA_CHECK(cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpy(device_b, b.data(), bytes, cudaMemcpyHostToDevice));

  add<<<(n + threads - 1) / threads, threads>>>(n, device_a, device_b, device_sum);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaMemcpy(sum.data(), device_sum, bytes, cudaMemcpyDeviceToHost));
  for (float *pointer : {device_a, device_b, device_sum}) CUDA_CHECK(cudaFree(pointer));

  int wrong = 0;
  for (int i = 0; i < n; i++) wrong += sum[i] != 3.0f * i;
  printf("%d sums, %d wrong\n", n, wrong);
  return wrong != 0;
}
