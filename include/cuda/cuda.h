/* The driver API is NVIDIA's, and needs its header. Many programs include this one and use none of it. */
#if __has_include_next(<cuda.h>)
#include_next <cuda.h>
#elif !defined(__cuda_cuda_h__)
#define __cuda_cuda_h__
#include <stdint.h>
#include <stdlib.h>

#include "host_defines.h"

#ifndef CUDA_VERSION
#define CUDA_VERSION 12090
#endif

typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

#define __GANGWAY_FEATURE __GANGWAY_LACKS("the driver API without NVIDIA's cuda.h")
typedef int CUresult __GANGWAY_FEATURE, CUdevice __GANGWAY_FEATURE, CUdeviceptr __GANGWAY_FEATURE,
    CUcontext __GANGWAY_FEATURE, CUmodule __GANGWAY_FEATURE, CUfunction __GANGWAY_FEATURE;
int cuInit(unsigned) __GANGWAY_FEATURE;
#undef __GANGWAY_FEATURE

#endif
