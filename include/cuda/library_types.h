/* What the headers of NVIDIA's libraries expect beside the runtime's. */
#if __has_include_next(<library_types.h>)
#include_next <library_types.h>
#elif !defined(__LIBRARY_TYPES_H__)
#define __LIBRARY_TYPES_H__

typedef enum cudaDataType_t {
  CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I, CUDA_C_32F, CUDA_C_64F, CUDA_C_16F, CUDA_C_8I,
  CUDA_R_8U, CUDA_C_8U, CUDA_R_32I, CUDA_C_32I, CUDA_R_32U, CUDA_C_32U, CUDA_R_16BF, CUDA_C_16BF
} cudaDataType, cudaDataType_t;
typedef enum libraryPropertyType_t {
  MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL
} libraryPropertyType, libraryPropertyType_t;
typedef int cudaEmulationStrategy_t, cudaEmulationMantissaControl, cudaEmulationMantissaControl_t,
    cudaEmulationSpecialValuesSupport, cudaEmulationSpecialValuesSupport_t;

#endif
