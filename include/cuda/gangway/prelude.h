/* What every CUDA source has without asking. The compiler includes this first. */
#ifndef __GANGWAY_PRELUDE_H__
#define __GANGWAY_PRELUDE_H__
#pragma clang system_header

#define __CUDACC__
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__
#define __CUDACC_RELAXED_CONSTEXPR__
#define __NVCC__

/* The device's overloads have to precede the C++ library's constexpr ones. */
#include <__clang_cuda_math_forward_declares.h>
#include <assert.h>
#include <climits>
#include <cmath>
#include <cstdlib>
#if __cplusplus >= 201103L
#include <initializer_list>
#endif
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../cuda_runtime.h"

/* The compiler reads these from the thread's registers. */
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
static const int warpSize = 32;

extern "C" {
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0, void *stream = 0);

__device__ int printf(const char *, ...);
__device__ void *malloc(size_t) __attribute__((nothrow, malloc));
__device__ void free(void *) __attribute__((nothrow));
__device__ void __assertfail(const char *text, const char *file, unsigned line, const char *function,
                             size_t character_bytes) __attribute__((noreturn));
static __GANGWAY_DEVICE void __assert_fail(const char *text, const char *file, unsigned line,
                                           const char *function) {
  __assertfail(text, file, line, function, 1);
}
}

/* Clang's own device functions and mathematics, over libdevice. They ask for the toolkit's version. */
#pragma push_macro("CUDA_VERSION")
#undef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_cmath.h>
#include <__clang_cuda_complex_builtins.h>
#pragma pop_macro("CUDA_VERSION")

namespace std {
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
}

#include "atomics.h"
#include "intrinsics.h"
#include "warp.h"

/* As with nvcc, the device's `new` and `delete` need no header. */
#include <new>

#endif
