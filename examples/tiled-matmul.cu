// A matrix product whose blocks keep tiles of both factors in shared memory.
//
//     gwcxx -Minfo tiled-matmul.cu -o tiled-matmul && ./tiled-matmul [small]
#include "cuda-check.h"
#include <vector>

constexpr int TILE = 16;

__global__ void multiply(int n, const float *a, const float *b, float *c) {
  __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    tile_a[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    tile_b[y][x] = start + y < n && column < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

int main(int argc, char **) {
  const int n = argc > 1 ? 100 : 1000;
  const size_t bytes = sizeof(float) * n * n;
  std::vector<float> a(n * n), b(n * n), c(n * n);
  for (int i = 0; i < n * n; i++) a[i] = i % 7 - 3, b[i] = i % 5 - 2;

  float *device_a, *device_b, *device_c;
  for (float **pointer : {&device_a, &device_b, &device_c}) CUDA_CHECK(cudaMalloc(pointer, bytes));
  CUDA_CHECK(cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpy(device_b, b.data(), bytes, cudaMemcpyHostToDevice));

  cudaEvent_t start, end;
  CUDA_CHECK(cudaEventCreate(&start));
  CUDA_CHECK(cudaEventCreate(&end));
  const int tiles = (n + TILE - 1) / TILE;
  // The first run also loads the kernel, so the second is timed.
  for (int run = 0; run < 2; run++) {
    CUDA_CHECK(cudaEventRecord(start));
    multiply<<<dim3(tiles, tiles), dim3(TILE, TILE)>>>(n, device_a, device_b, device_c);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaEventRecord(end));
  }
  CUDA_CHECK(cudaMemcpy(c.data(), device_c, bytes, cudaMemcpyDeviceToHost));
  float milliseconds;
  CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start, end));

  int wrong = 0;
  for (int at = 0; at < n * n; at += 97) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[at / n * n + k] * b[k * n + at % n];
    wrong += c[at] != sum;
  }
  printf("%d x %d in %.3f ms, %.1f GFLOP/s, %d wrong\n", n, n, milliseconds, 2e-6 * n * n * n / milliseconds, wrong);
  return wrong != 0;
}
