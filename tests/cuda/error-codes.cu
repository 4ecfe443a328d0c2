// Mistakes give CUDA's codes, and a kernel's fault stays.
//~ stderr: done
#include "check.cuh"
#include <string.h>

__global__ void __launch_bounds__(256) store(int *to, bool does) {
  if (does) *to = 1;
}
__constant__ int table[4];
void on_host() {}

int main() {
  int host[4] = {}, *device, *other;
  OK(cudaMalloc(&device, sizeof host));
  store<<<0, 1>>>(device, true);
  CHECK_EQUAL(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
  CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidConfiguration);
  OK(cudaGetLastError());
  void *arguments[] = {&device, host};
  FAILS(cudaLaunchKernel(store, 1, dim3(32, 33), arguments), cudaErrorInvalidConfiguration);
  FAILS(cudaLaunchKernel(store, dim3(1, 65536), 1, arguments), cudaErrorInvalidConfiguration);
  FAILS(cudaLaunchKernel(store, 1, 512, arguments), cudaErrorInvalidValue);
  FAILS(cudaLaunchKernel(store, 1, 1, arguments, 49 << 10), cudaErrorInvalidValue);
  FAILS(cudaLaunchKernel(on_host, 1, 1, arguments), cudaErrorInvalidDeviceFunction);

  FAILS(cudaMalloc(&other, (size_t)1 << 60), cudaErrorMemoryAllocation);
  FAILS(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(device, host, sizeof host + 1, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device, sizeof host, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(device, host, 4, (cudaMemcpyKind)7), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemcpy2D(device, 4, host, 4, 8, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
  FAILS(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
  FAILS(cudaMemcpyToSymbol(host, host, 4), cudaErrorInvalidSymbol);
  FAILS(cudaMemcpyToSymbol(table, host, 16, 4), cudaErrorInvalidValue);
  FAILS(cudaFree(host), cudaErrorInvalidValue);
  FAILS(cudaFree(device + 1), cudaErrorInvalidValue);
  FAILS(cudaFreeHost(device), cudaErrorInvalidValue);
  FAILS(cudaSetDevice(99), cudaErrorInvalidDevice);
  OK(cudaMalloc(&other, 4));
  OK(cudaFree(other));
  FAILS(cudaFree(other), cudaErrorInvalidValue);
  FAILS(cudaMemset(other, 0, 4), cudaErrorInvalidValue);
  OK(cudaFree(nullptr));

  cudaEvent_t event;
  float milliseconds;
  OK(cudaEventCreate(&event));
  FAILS(cudaEventElapsedTime(&milliseconds, event, event), cudaErrorInvalidResourceHandle);
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamDestroy(stream));
  FAILS(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
  CHECK(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));
  CHECK(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));

  // A host pointer does no harm until it is followed.
  store<<<1, 1>>>(host, false);
  OK(cudaDeviceSynchronize());
  store<<<4, 64>>>(host, true);
  OK(cudaGetLastError());
  FAILS(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  FAILS(cudaMalloc(&other, 4), cudaErrorIllegalAddress);
  CHECK_EQUAL(host[0], 0);
  fputs("done\n", stderr);
}
