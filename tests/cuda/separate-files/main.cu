#include "check.cuh"

extern __constant__ int factor;
extern __device__ int calls;
__device__ int scaled(int x);
void set_library(int value);
extern "C" int *zeros(size_t warps);

// The library has the same static names.
static __device__ int own;
static __global__ void set(int *out) { out[threadIdx.x] += scaled(threadIdx.x) + own; }

int main() {
  int ten = 10, thousand = 1000, count, got[32], *out = zeros(1);
  OK(cudaMemcpyToSymbol(factor, &ten, sizeof ten));
  OK(cudaMemcpyToSymbol(own, &thousand, sizeof thousand));
  set_library(5);
  set<<<1, 32>>>(out);
  OK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 32; i++) CHECK_EQUAL(got[i], (i ^ 1) * 10 + 1005);
  OK(cudaMemcpyFromSymbol(&count, calls, sizeof count));
  CHECK_EQUAL(count, 32);
}
