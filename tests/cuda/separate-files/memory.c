#include <cuda_runtime.h>

#if CUDART_VERSION < 12000 || !defined __DRIVER_TYPES_H__ || !defined __CUDA_RUNTIME_H__
#error "programs test these"
#endif

int *zeros(size_t count) {
  void *memory;
  struct cudaDeviceProp is;
  if (cudaGetDeviceProperties(&is, 0) || cudaMalloc(&memory, count * is.warpSize * sizeof(int))) return 0;
  return cudaMemset(memory, 0, count * is.warpSize * sizeof(int)) == cudaSuccess ? (int *)memory : 0;
}
