//~ stderr: assertion.cu:7 ... block: [1,0,0], thread: [5,0,0] Assertion `i != 69` failed.
#include "check.cuh"

__global__ void insist() {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  __syncthreads();
  assert(i != 69);
  __syncthreads();
}

int main() {
  insist<<<3, 64>>>();
  FAILS(cudaDeviceSynchronize(), cudaErrorAssert);
}
