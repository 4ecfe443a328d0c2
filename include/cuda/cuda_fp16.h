/* __half and __half2: storage, conversions and arithmetic. */
#if !defined(__CUDA_FP16_H__) && defined(__cplusplus)
#define __CUDA_FP16_H__
#include "gangway/narrow.h"

template <class Number> __GANGWAY_BOTH unsigned short __gangway_to_half(Number value) {
  return __builtin_bit_cast(unsigned short, (_Float16)__gangway_to_float(value));
}
__GANGWAY_BOTH float __gangway_from_half(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }

__GANGWAY_NARROW(__half, half)
typedef __half half;
typedef __half2 half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
