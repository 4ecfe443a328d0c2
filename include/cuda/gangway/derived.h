/* The functions of the runtime API that are written in terms of the others. */
#ifndef __GANGWAY_DERIVED_H__
#define __GANGWAY_DERIVED_H__

#ifdef __cplusplus
#define __GANGWAY_API inline
extern "C" {
#else
#define __GANGWAY_API static __inline__
#endif
int __gangway_cuda_property(int attribute, int device);
cudaError_t __gangway_cuda_describe(char *name, cudaUUID_t *uuid, size_t *memory, int device);
cudaError_t __gangway_cuda_advise(const void *pointer, size_t bytes, int device);
#ifdef __cplusplus
}
#endif

/* Fails as a null pointer does, which also sets the last error. */
__GANGWAY_API cudaError_t __gangway_cuda_invalid(void) { return cudaRuntimeGetVersion(0); }

__GANGWAY_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp *__all, int __device) {
  cudaError_t __error;
  if (!__all) return __gangway_cuda_invalid();
  __builtin_memset(__all, 0, sizeof *__all);
  __error = __gangway_cuda_describe(__all->name, &__all->uuid, &__all->totalGlobalMem, __device);
#define __GANGWAY_READ(name, number, member) __all->member = __gangway_cuda_property(number, __device);
  __GANGWAY_EACH_ATTRIBUTE(__GANGWAY_READ)
  return __error;
}

__GANGWAY_API cudaError_t cudaDeviceGetPCIBusId(char *__text, int __length, int __device) {
  int __bus = 0;
  cudaError_t __error = cudaDeviceGetAttribute(&__bus, cudaDevAttrPciBusId, __device);
  if (__error) return __error;
  if (!__text || __length <= 0) return __gangway_cuda_invalid();
  __builtin_snprintf(__text, __length, "%04X:%02X:%02X.0",
                     __gangway_cuda_property(cudaDevAttrPciDomainId, __device), __bus,
                     __gangway_cuda_property(cudaDevAttrPciDeviceId, __device));
  return cudaSuccess;
}

__GANGWAY_API cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *__bank_size) {
  if (!__bank_size) return __gangway_cuda_invalid();
  *__bank_size = cudaSharedMemBankSizeFourByte;
  return cudaSuccess;
}

__GANGWAY_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t __event, cudaStream_t __stream __GANGWAY_OR(0),
                                                   unsigned __flags __GANGWAY_OR(0)) {
  return __flags ? __gangway_cuda_invalid() : cudaEventRecord(__event, __stream);
}

__GANGWAY_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *__blocks, const void *__kernel, int __threads, size_t __shared_bytes, unsigned __flags) {
  if (__flags > cudaOccupancyDisableCachingOverride) return __gangway_cuda_invalid();
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(__blocks, __kernel, __threads, __shared_bytes);
}

/* Managed memory stays on the host, so these only check their arguments. */
__GANGWAY_API cudaError_t cudaMemPrefetchAsync(const void *__pointer, size_t __bytes, int __device,
                                               cudaStream_t __stream __GANGWAY_OR(0)) {
  (void)__stream;
  return __gangway_cuda_advise(__pointer, __bytes, __device);
}
__GANGWAY_API cudaError_t cudaMemAdvise(const void *__pointer, size_t __bytes, cudaMemoryAdvise __advice,
                                        int __device) {
  (void)__advice;
  return __gangway_cuda_advise(__pointer, __bytes, __device);
}
__GANGWAY_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t __stream, void *__pointer,
                                                   size_t __bytes __GANGWAY_OR(0),
                                                   unsigned __flags __GANGWAY_OR(cudaMemAttachSingle)) {
  (void)__stream, (void)__flags;
  return __gangway_cuda_advise(__pointer, __bytes, cudaCpuDeviceId);
}

__GANGWAY_API __host__ __device__ cudaExtent make_cudaExtent(size_t __width, size_t __height, size_t __depth) {
  cudaExtent __extent = {__width, __height, __depth};
  return __extent;
}
__GANGWAY_API __host__ __device__ cudaPos make_cudaPos(size_t __x, size_t __y, size_t __z) {
  cudaPos __position = {__x, __y, __z};
  return __position;
}
__GANGWAY_API __host__ __device__ cudaPitchedPtr make_cudaPitchedPtr(void *__pointer, size_t __pitch,
                                                                     size_t __width, size_t __height) {
  cudaPitchedPtr __pitched = {__pointer, __pitch, __width, __height};
  return __pitched;
}

__GANGWAY_API cudaError_t cudaMalloc3D(cudaPitchedPtr *__box, cudaExtent __extent) {
  if (!__box) return __gangway_cuda_invalid();
  __box->xsize = __extent.width, __box->ysize = __extent.height;
  return cudaMallocPitch(&__box->ptr, &__box->pitch, __extent.width, __extent.height * __extent.depth);
}

__GANGWAY_API char *__gangway_cuda_plane(cudaPitchedPtr __box, cudaPos __corner, size_t __z) {
  return (char *)__box.ptr + ((__corner.z + __z) * __box.ysize + __corner.y) * __box.pitch + __corner.x;
}

__GANGWAY_API cudaError_t cudaMemset3DAsync(cudaPitchedPtr __box, int __byte, cudaExtent __extent,
                                            cudaStream_t __stream __GANGWAY_OR(0)) {
  cudaError_t __error = cudaSuccess;
  size_t __z;
  for (__z = 0; __z < __extent.depth && !__error; __z++)
    __error = cudaMemset2DAsync(__gangway_cuda_plane(__box, make_cudaPos(0, 0, 0), __z), __box.pitch,
                                __byte, __extent.width, __extent.height, __stream);
  return __error;
}
__GANGWAY_API cudaError_t cudaMemset3D(cudaPitchedPtr __box, int __byte, cudaExtent __extent) {
  cudaError_t __error = cudaMemset3DAsync(__box, __byte, __extent, 0);
  return __error ? __error : cudaStreamSynchronize(0);
}

__GANGWAY_API cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *__copy, cudaStream_t __stream __GANGWAY_OR(0)) {
  cudaError_t __error = cudaSuccess;
  size_t __z;
  if (!__copy || __copy->srcArray || __copy->dstArray) return __gangway_cuda_invalid();
  for (__z = 0; __z < __copy->extent.depth && !__error; __z++)
    __error = cudaMemcpy2DAsync(__gangway_cuda_plane(__copy->dstPtr, __copy->dstPos, __z), __copy->dstPtr.pitch,
                                __gangway_cuda_plane(__copy->srcPtr, __copy->srcPos, __z), __copy->srcPtr.pitch,
                                __copy->extent.width, __copy->extent.height, __copy->kind, __stream);
  return __error;
}
__GANGWAY_API cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *__copy) {
  cudaError_t __error = cudaMemcpy3DAsync(__copy, 0);
  return __error ? __error : cudaStreamSynchronize(0);
}

#endif
