/* Shuffles, votes, matches and reductions among the lanes of a warp. */
#ifndef __GANGWAY_WARP_H__
#define __GANGWAY_WARP_H__

__GANGWAY_DEVICE unsigned __gangway_lane() { return __nvvm_read_ptx_sreg_laneid(); }
__GANGWAY_DEVICE unsigned __activemask() { return __nvvm_activemask(); }
__GANGWAY_DEVICE void __syncwarp(unsigned __mask = ~0u) { __nvvm_bar_warp_sync(__mask); }
__GANGWAY_DEVICE unsigned __ballot_sync(unsigned __mask, int __vote) { return __nvvm_vote_ballot_sync(__mask, __vote); }
__GANGWAY_DEVICE int __all_sync(unsigned __mask, int __vote) { return __nvvm_vote_all_sync(__mask, __vote); }
__GANGWAY_DEVICE int __any_sync(unsigned __mask, int __vote) { return __nvvm_vote_any_sync(__mask, __vote); }
__GANGWAY_DEVICE int __uni_sync(unsigned __mask, int __vote) { return __nvvm_vote_uni_sync(__mask, __vote); }

/* A value travels as 32-bit words. The control word is that of PTX's shfl. Often only the lane
   that is read has set its value. */
#define __GANGWAY_SHUFFLE(name, mode, last)                                                        \
  template <class T> __GANGWAY_DEVICE T __gangway##name(                                           \
      unsigned __mask, __attribute__((maybe_undef)) T __value, int __by, int __width) {            \
    int __words[(sizeof(T) + 3) / 4] = {};                                                         \
    __builtin_memcpy(__words, &__value, sizeof(T));                                                \
    _Pragma("unroll") for (unsigned __at = 0; __at < sizeof __words / 4; __at++)                   \
      __words[__at] = __nvvm_shfl_sync_##mode##_i32(__mask, __words[__at], __by, (32 - __width) << 8 | last); \
    __builtin_memcpy((void *)&__value, __words, sizeof(T));                                        \
    return __value;                                                                                \
  }
__GANGWAY_SHUFFLE(__shfl, idx, 31)
__GANGWAY_SHUFFLE(__shfl_up, up, 0)
__GANGWAY_SHUFFLE(__shfl_down, down, 31)
__GANGWAY_SHUFFLE(__shfl_xor, bfly, 31)

/* The lanes of the mask that hold this lane's value. */
template <class T> __GANGWAY_DEVICE unsigned __gangway_match(unsigned __mask, T __value) {
  unsigned long long __bits = 0;
  __builtin_memcpy(&__bits, &__value, sizeof(T));
#if __CUDA_ARCH__ >= 700
  return sizeof(T) > 4 ? __nvvm_match_any_sync_i64(__mask, __bits) : __nvvm_match_any_sync_i32(__mask, __bits);
#else
  unsigned __own = 0;
  for (unsigned __left = __ballot_sync(__mask, 1), __same; __left; __left &= ~__same) {
    bool __matches = __gangway__shfl(__mask, __bits, __ffs(__left) - 1, 32) == __bits;
    __same = __ballot_sync(__mask, __matches);
    if (__matches) __own = __same;
  }
  return __own;
#endif
}

/* Those without a mask are from before CUDA 9, and involve whichever lanes are active. */
#define __GANGWAY_TYPED_SHUFFLE(name, T, By)                                                       \
  __GANGWAY_DEVICE T name##_sync(unsigned __mask, T __value, By __by, int __width = 32) {          \
    return __gangway##name(__mask, __value, __by, __width);                                        \
  }                                                                                                \
  __GANGWAY_DEVICE T name(T __value, By __by, int __width = 32) {                                  \
    return __gangway##name(__activemask(), __value, __by, __width);                                \
  }
#define __GANGWAY_WARP_FUNCTIONS(T)                                                                \
  __GANGWAY_TYPED_SHUFFLE(__shfl, T, int)                                                          \
  __GANGWAY_TYPED_SHUFFLE(__shfl_up, T, unsigned)                                                  \
  __GANGWAY_TYPED_SHUFFLE(__shfl_down, T, unsigned)                                                \
  __GANGWAY_TYPED_SHUFFLE(__shfl_xor, T, int)                                                      \
  __GANGWAY_DEVICE unsigned __match_any_sync(unsigned __mask, T __value) { return __gangway_match(__mask, __value); } \
  __GANGWAY_DEVICE unsigned __match_all_sync(unsigned __mask, T __value, int *__are_same) {        \
    *__are_same = __gangway_match(__mask, __value) == __ballot_sync(__mask, 1);                    \
    return *__are_same ? __mask : 0;                                                               \
  }
__GANGWAY_WARP_FUNCTIONS(int)
__GANGWAY_WARP_FUNCTIONS(unsigned)
__GANGWAY_WARP_FUNCTIONS(long)
__GANGWAY_WARP_FUNCTIONS(unsigned long)
__GANGWAY_WARP_FUNCTIONS(long long)
__GANGWAY_WARP_FUNCTIONS(unsigned long long)
__GANGWAY_WARP_FUNCTIONS(float)
__GANGWAY_WARP_FUNCTIONS(double)

#if __CUDA_ARCH__ >= 800
#define __GANGWAY_REDUCE(name, T, instruction, combined)                                           \
  __GANGWAY_DEVICE T __reduce_##name##_sync(unsigned __mask, T __value) {                          \
    return __nvvm_redux_sync_##instruction(__value, __mask);                                       \
  }
#else
#define __GANGWAY_REDUCE(name, T, instruction, combined)                                           \
  __GANGWAY_DEVICE T __reduce_##name##_sync(unsigned __mask, T __value) {                          \
    unsigned __left = __ballot_sync(__mask, 1);                                                    \
    T __a = __shfl_sync(__mask, __value, __ffs(__left) - 1);                                       \
    while ((__left &= __left - 1)) {                                                               \
      T __b = __shfl_sync(__mask, __value, __ffs(__left) - 1);                                     \
      __a = combined;                                                                              \
    }                                                                                              \
    return __a;                                                                                    \
  }
#endif
__GANGWAY_REDUCE(add, int, add, (unsigned)__a + __b)
__GANGWAY_REDUCE(add, unsigned, add, __a + __b)
__GANGWAY_REDUCE(min, int, min, min(__a, __b))
__GANGWAY_REDUCE(min, unsigned, umin, min(__a, __b))
__GANGWAY_REDUCE(max, int, max, max(__a, __b))
__GANGWAY_REDUCE(max, unsigned, umax, max(__a, __b))
__GANGWAY_REDUCE(and, unsigned, and, __a & __b)
__GANGWAY_REDUCE(or, unsigned, or, __a | __b)
__GANGWAY_REDUCE(xor, unsigned, xor, __a ^ __b)

#endif
