/* The atomic functions, for a block, the device and the system.
   They are templates so that a program's own, such as atomicAdd for doubles, takes their place. */
#ifndef __GANGWAY_ATOMICS_H__
#define __GANGWAY_ATOMICS_H__

#define __GANGWAY_ATOMIC(name, T, ...) \
  template <int = 0> __GANGWAY_DEVICE T name(T *__at, T __value) { return __VA_ARGS__; }
#define __GANGWAY_FETCH_AND(name, operation, T, scope) \
  __GANGWAY_ATOMIC(name, T, __scoped_atomic_fetch_##operation(__at, __value, __ATOMIC_RELAXED, scope))

#define __GANGWAY_SWAP(suffix, T, scope)                                                              \
  template <int = 0> __GANGWAY_DEVICE T atomicCAS##suffix(T *__at, T __expected, T __value) {         \
    __scoped_atomic_compare_exchange_n(__at, &__expected, __value, false, __ATOMIC_RELAXED,           \
                                       __ATOMIC_RELAXED, scope);                                      \
    return __expected;                                                                                \
  }

#define __GANGWAY_INTEGER_ATOMICS(suffix, T, scope)                                                   \
  __GANGWAY_FETCH_AND(atomicAdd##suffix, add, T, scope)                                               \
  __GANGWAY_FETCH_AND(atomicSub##suffix, sub, T, scope)                                               \
  __GANGWAY_FETCH_AND(atomicMin##suffix, min, T, scope)                                               \
  __GANGWAY_FETCH_AND(atomicMax##suffix, max, T, scope)                                               \
  __GANGWAY_FETCH_AND(atomicAnd##suffix, and, T, scope)                                               \
  __GANGWAY_FETCH_AND(atomicOr##suffix, or, T, scope)                                                 \
  __GANGWAY_FETCH_AND(atomicXor##suffix, xor, T, scope)                                               \
  __GANGWAY_ATOMIC(atomicExch##suffix, T, __scoped_atomic_exchange_n(__at, __value, __ATOMIC_RELAXED, scope)) \
  __GANGWAY_SWAP(suffix, T, scope)

#define __GANGWAY_ATOMICS(suffix, scope)                                                              \
  __GANGWAY_INTEGER_ATOMICS(suffix, int, scope)                                                       \
  __GANGWAY_INTEGER_ATOMICS(suffix, unsigned, scope)                                                  \
  __GANGWAY_INTEGER_ATOMICS(suffix, long long, scope)                                                 \
  __GANGWAY_INTEGER_ATOMICS(suffix, unsigned long long, scope)                                        \
  __GANGWAY_SWAP(suffix, unsigned short, scope)                                                       \
  __GANGWAY_FETCH_AND(atomicAdd##suffix, add, float, scope)                                           \
  __GANGWAY_FETCH_AND(atomicAdd##suffix, add, double, scope)                                          \
  __GANGWAY_ATOMIC(atomicExch##suffix, float,                                                         \
                   __int_as_float(atomicExch##suffix((int *)__at, __float_as_int(__value))))          \
  __GANGWAY_FETCH_AND(atomicInc##suffix, uinc, unsigned, scope)                                       \
  __GANGWAY_FETCH_AND(atomicDec##suffix, udec, unsigned, scope)

__GANGWAY_ATOMICS(, __MEMORY_SCOPE_DEVICE)
__GANGWAY_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
__GANGWAY_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)

#endif
