/* The atomic functions, for a block, the device and the system.
   They are templates so that a program's own, such as atomicAdd for doubles, takes their place. */
#ifndef __GANGWAY_ATOMICS_H__
#define __GANGWAY_ATOMICS_H__

/* Clang drops scopes. Gangway narrows each relaxed update to the device, unless `V` is volatile. */
#define __GANGWAY_ATOMIC(name, T, ...) \
  template <int = 0> __GANGWAY_DEVICE T name(T *__at, T __value) { return __VA_ARGS__; }
#define __GANGWAY_UPDATE(name, builtin, T, V) \
  __GANGWAY_ATOMIC(name, T, __atomic_##builtin((V T *)__at, __value, __ATOMIC_RELAXED))

#define __GANGWAY_SWAP(suffix, T, V)                                                             \
  template <int = 0> __GANGWAY_DEVICE T atomicCAS##suffix(T *__at, T __expected, T __value) {    \
    __atomic_compare_exchange_n((V T *)__at, &__expected, __value, false, __ATOMIC_RELAXED,      \
                                __ATOMIC_RELAXED);                                               \
    return __expected;                                                                           \
  }

#define __GANGWAY_INTEGER_ATOMICS(suffix, T, V)          \
  __GANGWAY_UPDATE(atomicAdd##suffix, fetch_add, T, V)   \
  __GANGWAY_UPDATE(atomicSub##suffix, fetch_sub, T, V)   \
  __GANGWAY_UPDATE(atomicMin##suffix, fetch_min, T, V)   \
  __GANGWAY_UPDATE(atomicMax##suffix, fetch_max, T, V)   \
  __GANGWAY_UPDATE(atomicAnd##suffix, fetch_and, T, V)   \
  __GANGWAY_UPDATE(atomicOr##suffix, fetch_or, T, V)     \
  __GANGWAY_UPDATE(atomicXor##suffix, fetch_xor, T, V)   \
  __GANGWAY_UPDATE(atomicExch##suffix, exchange_n, T, V) \
  __GANGWAY_SWAP(suffix, T, V)

#define __GANGWAY_ATOMICS(suffix, V)                            \
  __GANGWAY_INTEGER_ATOMICS(suffix, int, V)                     \
  __GANGWAY_INTEGER_ATOMICS(suffix, unsigned, V)                \
  __GANGWAY_INTEGER_ATOMICS(suffix, long long, V)               \
  __GANGWAY_INTEGER_ATOMICS(suffix, unsigned long long, V)      \
  __GANGWAY_SWAP(suffix, unsigned short, V)                     \
  __GANGWAY_UPDATE(atomicAdd##suffix, fetch_add, float, V)      \
  __GANGWAY_UPDATE(atomicAdd##suffix, fetch_add, double, V)     \
  __GANGWAY_UPDATE(atomicInc##suffix, fetch_uinc, unsigned, V)  \
  __GANGWAY_UPDATE(atomicDec##suffix, fetch_udec, unsigned, V)  \
  __GANGWAY_ATOMIC(atomicExch##suffix, float,                   \
                   __int_as_float(atomicExch##suffix((int *)__at, __float_as_int(__value))))

__GANGWAY_ATOMICS(, )
__GANGWAY_ATOMICS(_block, )
__GANGWAY_ATOMICS(_system, volatile)

#endif
