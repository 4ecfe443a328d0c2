/* CUDA's keywords. In C and C++ they mean nothing, so that headers can be shared. */
#ifndef __HOST_DEFINES_H__
#define __HOST_DEFINES_H__

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ _Pragma("GCC error \"Gangway does not support __managed__ variables; use cudaMallocManaged\"")
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __grid_constant__
#define __cluster_dims__(...) _Pragma("GCC error \"Gangway does not support clusters of blocks\"")
/* Faults and findings inside these functions are reported at the caller's line. */
#define __GANGWAY_DEVICE __device__ __inline__ __attribute__((always_inline, nodebug))
#else
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __global__
#define __global__
#endif
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#ifndef __forceinline__
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

#define __GANGWAY_BOTH __host__ __device__ __inline__ __attribute__((always_inline, nodebug))
#define __GANGWAY_LACKS(feature) __attribute__((unavailable("Gangway does not support " feature)))
#ifdef __cplusplus
#define __GANGWAY_OR(value) = value
#else
#define __GANGWAY_OR(value)
#endif

#endif
