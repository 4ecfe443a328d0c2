/* CUDA's runtime API, with the forms that take typed pointers, symbols and kernels in C++. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__
#include "cuda_runtime_api.h"
#include "vector_functions.h"

#ifdef __cplusplus
extern "C++" {

template <class T> cudaError_t cudaMalloc(T **pointer, size_t bytes) {
  return cudaMalloc((void **)(void *)pointer, bytes);
}
template <class T> cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync((void **)(void *)pointer, bytes, stream);
}
template <class T> cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height) {
  return cudaMallocPitch((void **)(void *)pointer, pitch, width, height);
}
template <class T> cudaError_t cudaMallocManaged(T **pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void **)(void *)pointer, bytes, flags);
}
template <class T> cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) {
  return cudaHostAlloc((void **)(void *)pointer, bytes, flags);
}
template <class T> cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = 0) {
  return cudaHostAlloc(pointer, bytes, flags);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T **device, void *host, unsigned flags) {
  return cudaHostGetDevicePointer((void **)(void *)device, host, flags);
}
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
inline int __gangway_cuda_device(cudaMemLocation place) {
  return place.type == cudaMemLocationTypeDevice ? place.id : cudaCpuDeviceId;
}
inline cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, cudaMemLocation place, unsigned,
                                        cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(pointer, bytes, __gangway_cuda_device(place), stream);
}
inline cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation place) {
  return cudaMemAdvise(pointer, bytes, advice, __gangway_cuda_device(place));
}

#define __GANGWAY_SYMBOL ((const void *)__builtin_addressof(symbol))
template <class T>
cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol(__GANGWAY_SYMBOL, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync(__GANGWAY_SYMBOL, from, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, __GANGWAY_SYMBOL, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(to, __GANGWAY_SYMBOL, bytes, offset, kind, stream);
}
template <class T> cudaError_t cudaGetSymbolAddress(void **pointer, const T &symbol) {
  return cudaGetSymbolAddress(pointer, __GANGWAY_SYMBOL);
}
template <class T> cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol) {
  return cudaGetSymbolSize(bytes, __GANGWAY_SYMBOL);
}

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes = 0,
                             cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared_bytes, stream);
}
template <class Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel *kernel) {
  return cudaFuncGetAttributes(attributes, (const void *)kernel);
}
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}
template <class Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel *kernel, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void *)kernel, preference);
}
template <class Kernel> cudaError_t cudaFuncSetSharedMemConfig(Kernel *kernel, cudaSharedMemConfig bank_size) {
  return cudaFuncSetSharedMemConfig((const void *)kernel, bank_size);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel, int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared_bytes);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, Kernel kernel, int threads,
                                                                   size_t shared_bytes, unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void *)kernel, threads,
                                                                shared_bytes, flags);
}

/* The largest block with which a multiprocessor holds the most threads, and the grid that fills the device. */
template <class Kernel, class Function>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, Kernel kernel, Function shared_bytes_for,
                                                           int limit = 0) {
  cudaFuncAttributes attributes;
  int device = 0, most = 0;
  if (!grid || !block) return __gangway_cuda_invalid();
  if (cudaError_t error = cudaFuncGetAttributes(&attributes, (const void *)kernel)) return error;
  if (limit <= 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
  cudaGetDevice(&device);
  *grid = *block = 0;
  for (int threads = limit; threads > 0; threads = (threads - 1) / 32 * 32) {
    int blocks = 0;
    size_t bytes = shared_bytes_for(threads);
    if (cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, bytes))
      return error;
    if (blocks * threads <= most) continue;
    most = blocks * threads, *block = threads;
    *grid = blocks * __gangway_cuda_property(cudaDevAttrMultiProcessorCount, device);
  }
  return cudaSuccess;
}

struct __gangway_fixed_bytes {
  size_t bytes;
  size_t operator()(int) const { return bytes; }
};
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, Kernel kernel, size_t shared_bytes = 0,
                                               int limit = 0) {
  __gangway_fixed_bytes fixed = {shared_bytes};
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, fixed, limit);
}

}
#endif

#endif
