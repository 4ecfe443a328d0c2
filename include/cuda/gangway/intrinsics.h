/* The functions that CUDA has beside those of Clang's own headers. */
#ifndef __GANGWAY_INTRINSICS_H__
#define __GANGWAY_INTRINSICS_H__

#define __GANGWAY_EXTREMES(R, A, B)                                                        \
  static __GANGWAY_BOTH R min(A __a, B __b) { return (R)__a < (R)__b ? (R)__a : (R)__b; }  \
  static __GANGWAY_BOTH R max(A __a, B __b) { return (R)__a > (R)__b ? (R)__a : (R)__b; }
#define __GANGWAY_MIXED_EXTREMES(T)                     \
  __GANGWAY_EXTREMES(unsigned T, unsigned T, unsigned T) \
  __GANGWAY_EXTREMES(unsigned T, unsigned T, T)          \
  __GANGWAY_EXTREMES(unsigned T, T, unsigned T)
#define __GANGWAY_REAL_EXTREMES(R, A, B, f)                                           \
  static __GANGWAY_BOTH R min(A __a, B __b) { return __builtin_fmin##f(__a, __b); }   \
  static __GANGWAY_BOTH R max(A __a, B __b) { return __builtin_fmax##f(__a, __b); }
__GANGWAY_MIXED_EXTREMES(int)
__GANGWAY_MIXED_EXTREMES(long)
__GANGWAY_MIXED_EXTREMES(long long)
__GANGWAY_EXTREMES(long, long, long)
__GANGWAY_EXTREMES(long long, long long, long long)
__GANGWAY_REAL_EXTREMES(float, float, float, f)
__GANGWAY_REAL_EXTREMES(double, double, double, )
__GANGWAY_REAL_EXTREMES(double, float, double, )
__GANGWAY_REAL_EXTREMES(double, double, float, )

/* The host's forms are templates, so that a program's own or the C library's take their place. */
template <int = 0> inline int min(int __a, int __b) { return __a < __b ? __a : __b; }
template <int = 0> inline int max(int __a, int __b) { return __a > __b ? __a : __b; }
#define __GANGWAY_ON_HOST(name, value)                                  \
  template <int = 0> inline double name(double __x) { return value; }   \
  template <int = 0> inline float name##f(float __x) { return name((double)__x); }
__GANGWAY_ON_HOST(rsqrt, 1 / sqrt(__x))
__GANGWAY_ON_HOST(rcbrt, 1 / cbrt(__x))
__GANGWAY_ON_HOST(sinpi, sin(M_PI * remainder(__x, 2)))
__GANGWAY_ON_HOST(cospi, cos(M_PI * remainder(__x, 2)))
__GANGWAY_ON_HOST(normcdf, erfc(-__x * M_SQRT1_2) / 2)

#define __GANGWAY_FOR_FLOAT(name) __GANGWAY_DEVICE float name(float __x) { return name##f(__x); }
__GANGWAY_FOR_FLOAT(rsqrt) __GANGWAY_FOR_FLOAT(rcbrt) __GANGWAY_FOR_FLOAT(exp10)
__GANGWAY_FOR_FLOAT(sinpi) __GANGWAY_FOR_FLOAT(cospi) __GANGWAY_FOR_FLOAT(erfinv)
__GANGWAY_FOR_FLOAT(erfcinv) __GANGWAY_FOR_FLOAT(erfcx) __GANGWAY_FOR_FLOAT(normcdf)
__GANGWAY_FOR_FLOAT(normcdfinv) __GANGWAY_FOR_FLOAT(j0) __GANGWAY_FOR_FLOAT(j1)
__GANGWAY_FOR_FLOAT(y0) __GANGWAY_FOR_FLOAT(y1)
__GANGWAY_DEVICE void sincos(float __x, float *__sine, float *__cosine) { sincosf(__x, __sine, __cosine); }
__GANGWAY_DEVICE void sincospi(float __x, float *__sine, float *__cosine) { sincospif(__x, __sine, __cosine); }

/* The hints about caches change no result. */
template <class T> struct __gangway_exactly { typedef T type; };
#define __GANGWAY_LOAD(name) template <class T> __GANGWAY_DEVICE T name(const T *__at) { return *__at; }
#define __GANGWAY_STORE(name) \
  template <class T> __GANGWAY_DEVICE void name(T *__at, typename __gangway_exactly<T>::type __value) { *__at = __value; }
__GANGWAY_LOAD(__ldg) __GANGWAY_LOAD(__ldca) __GANGWAY_LOAD(__ldcs) __GANGWAY_LOAD(__ldlu)
__GANGWAY_STORE(__stwb) __GANGWAY_STORE(__stcg) __GANGWAY_STORE(__stcs) __GANGWAY_STORE(__stwt)
#define __GANGWAY_READ_ONLY(T, builtin) \
  __GANGWAY_DEVICE T __ldg(const T *__at) { return __nvvm_ldg_##builtin(__at); }
__GANGWAY_READ_ONLY(int, i) __GANGWAY_READ_ONLY(unsigned, ui) __GANGWAY_READ_ONLY(long long, ll)
__GANGWAY_READ_ONLY(float, f) __GANGWAY_READ_ONLY(double, d)

/* These two must not be served by the first-level cache, which other blocks' stores do not reach. */
template <class T> __GANGWAY_DEVICE T __ldcv(const T *__at) {
  T __value;
  if (alignof(T) >= 4)
    for (unsigned __i = 0; __i < sizeof(T) / 4; __i++) {
      int __word = ((const volatile int __attribute__((may_alias)) *)__at)[__i];
      __builtin_memcpy((char *)&__value + 4 * __i, &__word, 4);
    }
  else
    for (unsigned __i = 0; __i < sizeof(T); __i++) ((char *)&__value)[__i] = ((const volatile char *)__at)[__i];
  return __value;
}
template <class T> __GANGWAY_DEVICE T __ldcg(const T *__at) { return __ldcv(__at); }

__GANGWAY_DEVICE unsigned __funnelshift_l(unsigned __low, unsigned __high, unsigned __by) {
  return ((unsigned long long)__high << 32 | __low) << (__by & 31) >> 32;
}
__GANGWAY_DEVICE unsigned __funnelshift_r(unsigned __low, unsigned __high, unsigned __by) {
  return ((unsigned long long)__high << 32 | __low) >> (__by & 31);
}
__GANGWAY_DEVICE unsigned __funnelshift_lc(unsigned __low, unsigned __high, unsigned __by) {
  return __by < 32 ? __funnelshift_l(__low, __high, __by) : __low;
}
__GANGWAY_DEVICE unsigned __funnelshift_rc(unsigned __low, unsigned __high, unsigned __by) {
  return __by < 32 ? __funnelshift_r(__low, __high, __by) : __high;
}

/* The place of the `offset`th set bit from `base` on, counting down if it is negative. */
__GANGWAY_DEVICE unsigned __fns(unsigned __mask, unsigned __base, int __offset) {
  if (__offset == 0) return __mask >> __base & 1 ? __base : ~0u;
  for (int __step = __offset > 0 ? 1 : -1; __base < 32; __base += __step)
    if ((__mask >> __base & 1) && (__offset -= __step) == 0) return __base;
  return ~0u;
}

#define __GANGWAY_DOT(T, Bytes)                                                            \
  __GANGWAY_DEVICE T __dp4a(Bytes __a, Bytes __b, T __sum) {                               \
    return (unsigned)__sum + __a.x * __b.x + __a.y * __b.y + __a.z * __b.z + __a.w * __b.w; \
  }                                                                                        \
  __GANGWAY_DEVICE T __dp4a(T __a, T __b, T __sum) {                                       \
    return __dp4a(__builtin_bit_cast(Bytes, __a), __builtin_bit_cast(Bytes, __b), __sum);  \
  }
__GANGWAY_DOT(int, char4)
__GANGWAY_DOT(unsigned, uchar4)

__GANGWAY_DEVICE void __nanosleep(unsigned __nanoseconds) {
#if __CUDA_ARCH__ >= 700
  __nvvm_nanosleep(__nanoseconds);
#else
  for (long long __start = clock64(); clock64() - __start < __nanoseconds;) {}
#endif
}

__GANGWAY_DEVICE unsigned __isGlobal(const void *__at) { return __nvvm_isspacep_global(__at); }
__GANGWAY_DEVICE unsigned __isShared(const void *__at) { return __nvvm_isspacep_shared(__at); }
__GANGWAY_DEVICE unsigned __isConstant(const void *__at) { return __nvvm_isspacep_const(__at); }
__GANGWAY_DEVICE unsigned __isLocal(const void *__at) { return __nvvm_isspacep_local(__at); }
__GANGWAY_DEVICE size_t __cvta_generic_to_shared(const void *__at) {
  return (size_t)(const void __attribute__((address_space(3))) *)__at;
}

#endif
