/* __nv_bfloat16 and __nv_bfloat162: storage, conversions and arithmetic. */
#if !defined(__CUDA_BF16_H__) && defined(__cplusplus)
#define __CUDA_BF16_H__
#include "gangway/narrow.h"

template <class Number> __GANGWAY_BOTH unsigned short __gangway_to_bfloat16(Number number) {
  float value = __gangway_to_float(number);
  unsigned bits = __builtin_bit_cast(unsigned, value);
  return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
__GANGWAY_BOTH float __gangway_from_bfloat16(unsigned short bits) { return __builtin_bit_cast(float, (unsigned)bits << 16); }

__GANGWAY_NARROW(__nv_bfloat16, bfloat16)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#endif
