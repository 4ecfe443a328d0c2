/* What the 16-bit floating-point types share. Arithmetic is done in float, which rounds alike. */
#ifndef __GANGWAY_NARROW_H__
#define __GANGWAY_NARROW_H__
#include <math.h>

#include "../vector_functions.h"

#define __GANGWAY_NARROW_ARITHMETIC(T, name, sign)                                                   \
  __GANGWAY_BOTH T __h##name(T a, T b) { return (float)a sign(float) b; }                            \
  __GANGWAY_BOTH T operator sign(const T &a, const T &b) { return __h##name(a, b); }                 \
  __GANGWAY_BOTH T &operator sign##=(T &a, const T &b) { return a = a sign b; }                      \
  __GANGWAY_BOTH T##2 __h##name##2(T##2 a, T##2 b) { return T##2(a.x sign b.x, a.y sign b.y); }      \
  __GANGWAY_BOTH T __h##name##_rn(T a, T b) { return __h##name(a, b); }                              \
  __GANGWAY_BOTH T __h##name##_sat(T a, T b) { return fminf(fmaxf(__h##name(a, b), 0), 1); }         \
  __GANGWAY_NARROW_PAIRS(T, __h##name##2_rn, __h##name)                                              \
  __GANGWAY_NARROW_PAIRS(T, __h##name##2_sat, __h##name##_sat)                                       \
  __GANGWAY_BOTH T##2 operator sign(const T##2 &a, const T##2 &b) { return __h##name##2(a, b); }     \
  __GANGWAY_BOTH T##2 &operator sign##=(T##2 &a, const T##2 &b) { return a = a sign b; }

/* `name` for both halves of a pair. */
#define __GANGWAY_NARROW_PAIR(T, pair, name)                                                         \
  __GANGWAY_BOTH T##2 pair(T##2 a) { return T##2(name(a.x), name(a.y)); }
#define __GANGWAY_NARROW_PAIRS(T, pair, name)                                                        \
  __GANGWAY_BOTH T##2 pair(T##2 a, T##2 b) { return T##2(name(a.x, b.x), name(a.y, b.y)); }
#define __GANGWAY_NARROW_FUSED(T, kind)                                                              \
  __GANGWAY_BOTH T##2 __hfma2##kind(T##2 a, T##2 b, T##2 c) {                                        \
    return T##2(__hfma##kind(a.x, b.x, c.x), __hfma##kind(a.y, b.y, c.y));                           \
  }
#define __GANGWAY_NARROW_TEST(T, name, value)                                                        \
  __GANGWAY_BOTH bool __h##name(T first, T second) { float a = first, b = second; return value; }    \
  __GANGWAY_NARROW_PAIRS(T, __h##name##2, __h##name)                                                 \
  __GANGWAY_BOTH bool __hb##name##2(T##2 a, T##2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define __GANGWAY_NARROW_COMPARISON(T, name, sign)                                                   \
  __GANGWAY_NARROW_TEST(T, name, a == a && b == b && a sign b)                                       \
  __GANGWAY_NARROW_TEST(T, name##u, a != a || b != b || a sign b)                                    \
  __GANGWAY_BOTH bool operator sign(const T &a, const T &b) { return (float)a sign(float) b; }       \
  __GANGWAY_BOTH bool operator sign(const T##2 &a, const T##2 &b) { return a.x sign b.x && a.y sign b.y; }
#define __GANGWAY_NARROW_FUNCTION(T, name, value)                                                    \
  __GANGWAY_BOTH T h##name(T narrow) { float a = narrow; return value; }                             \
  __GANGWAY_NARROW_PAIR(T, h2##name, h##name)
#define __GANGWAY_NARROW_LIBM(T, name)                                                               \
  __GANGWAY_NARROW_FUNCTION(T, name, name##f(a))

/* Conversions with each rounding. That to an integer saturates, and gives zero for NaN. */
#define __GANGWAY_NARROW_ROUNDED(T, word, name, I, mode, whole, way)                                 \
  __GANGWAY_BOTH I __##word##2##name##mode(T a) { return __gangway_saturated<I>(whole(a)); }         \
  __GANGWAY_BOTH T __##name##2##word##mode(I a) { return __gangway_rounded<T>(a, way); }
#define __GANGWAY_NARROW_INTEGER(T, word, name, I)                                                   \
  __GANGWAY_NARROW_ROUNDED(T, word, name, I, _rn, rintf, 0)                                          \
  __GANGWAY_NARROW_ROUNDED(T, word, name, I, _rd, floorf, -1)                                        \
  __GANGWAY_NARROW_ROUNDED(T, word, name, I, _ru, ceilf, 1)                                          \
  __GANGWAY_NARROW_ROUNDED(T, word, name, I, _rz, truncf, a > 0 ? -1 : 1)

template <class I> __GANGWAY_BOTH I __gangway_saturated(float value) {
  const I least = I(-1) < 0 ? I(1ull << (8 * sizeof(I) - 1)) : 0, most = ~least;
  return value != value ? 0 : value <= (float)least ? least : value >= (float)most ? most : (I)value;
}

/* `way` is -1 to round down, 1 to round up, and 0 for the nearest. */
template <class T> __GANGWAY_BOTH T __gangway_rounded(double value, int way) {
  T near = value;
  if (way * (value - (float)near) > 0) near.__x += (way > 0) == !(near.__x >> 15) ? 1 : -1;
  return near;
}

#ifdef __CUDACC__
/* A half is added within the word that holds it, which every card can swap. */
template <class T> __GANGWAY_DEVICE T __gangway_add_narrow(T *at, T value) {
  unsigned *word = (unsigned *)((size_t)at & ~(size_t)3), seen = *(volatile unsigned *)word, expected;
  unsigned shift = (size_t)at % 4 * 8, mask = ~0u >> (32 - 8 * sizeof(T));
  T old;
  do {
    unsigned bits = (expected = seen) >> shift & mask;
    __builtin_memcpy((void *)&old, &bits, sizeof(T));
    T sum = old + value;
    __builtin_memcpy(&bits, &sum, sizeof(T));
    seen = atomicCAS(word, expected, (expected & ~(mask << shift)) | bits << shift);
  } while (seen != expected);
  return old;
}
#define __GANGWAY_NARROW_ON_DEVICE(T)                                                                \
  __GANGWAY_TYPED_SHUFFLE(__shfl, T, int) __GANGWAY_TYPED_SHUFFLE(__shfl_xor, T, int)                \
  __GANGWAY_TYPED_SHUFFLE(__shfl_up, T, unsigned) __GANGWAY_TYPED_SHUFFLE(__shfl_down, T, unsigned)  \
  template <int = 0> __GANGWAY_DEVICE T atomicAdd(T *at, T value) { return __gangway_add_narrow(at, value); }
#else
#define __GANGWAY_NARROW_ON_DEVICE(T)
#endif

template <bool> struct __gangway_number {};
template <> struct __gangway_number<true> { static const bool yes = true; };

/* `word` is the type's name in those of the conversions. */
#define __GANGWAY_NARROW(T, word)                                                                    \
  struct __align__(2) T {                                                                            \
    unsigned short __x;                                                                              \
    T() = default;                                                                                   \
    template <class Number, class = decltype(__gangway_number<__is_arithmetic(Number)>::yes)>        \
    __GANGWAY_BOTH T(Number value) : __x(__gangway_to_##word(+value)) {}                             \
    __GANGWAY_BOTH operator float() const { return __gangway_from_##word(__x); }                     \
  };                                                                                                 \
  struct __align__(4) T##2 {                                                                         \
    T x, y;                                                                                          \
    T##2() = default;                                                                                \
    __GANGWAY_BOTH T##2(T low, T high) : x(low), y(high) {}                                          \
  };                                                                                                 \
  __GANGWAY_BOTH T __float2##word(float a) { return a; }                                             \
  __GANGWAY_BOTH T __double2##word(double a) { return a; }                                           \
  __GANGWAY_BOTH T __float2##word##_rn(float a) { return a; }                                        \
  __GANGWAY_BOTH T __float2##word##_rd(float a) { return __gangway_rounded<T>(a, -1); }              \
  __GANGWAY_BOTH T __float2##word##_ru(float a) { return __gangway_rounded<T>(a, 1); }               \
  __GANGWAY_BOTH T __float2##word##_rz(float a) { return __gangway_rounded<T>(a, a > 0 ? -1 : 1); }  \
  __GANGWAY_NARROW_INTEGER(T, word, short, short)                                                    \
  __GANGWAY_NARROW_INTEGER(T, word, ushort, unsigned short)                                          \
  __GANGWAY_NARROW_INTEGER(T, word, int, int) __GANGWAY_NARROW_INTEGER(T, word, uint, unsigned)      \
  __GANGWAY_NARROW_INTEGER(T, word, ll, long long)                                                   \
  __GANGWAY_NARROW_INTEGER(T, word, ull, unsigned long long)                                         \
  __GANGWAY_BOTH float __##word##2float(T a) { return a; }                                           \
  __GANGWAY_BOTH T##2 make_##word##2(T low, T high) { return T##2(low, high); }                      \
  __GANGWAY_BOTH T##2 __halves2##word##2(T low, T high) { return T##2(low, high); }                  \
  __GANGWAY_BOTH T##2 __##word##2##word##2(T a) { return T##2(a, a); }                               \
  __GANGWAY_BOTH T##2 __float2##word##2_rn(float a) { return T##2(a, a); }                           \
  __GANGWAY_BOTH T##2 __floats2##word##2_rn(float low, float high) { return T##2(low, high); }       \
  __GANGWAY_BOTH T##2 __float22##word##2_rn(float2 a) { return T##2(a.x, a.y); }                     \
  __GANGWAY_BOTH float2 __##word##22float2(T##2 a) { return make_float2(a.x, a.y); }                 \
  __GANGWAY_BOTH float __low2float(T##2 a) { return a.x; }                                           \
  __GANGWAY_BOTH float __high2float(T##2 a) { return a.y; }                                          \
  __GANGWAY_BOTH T __low2##word(T##2 a) { return a.x; }                                              \
  __GANGWAY_BOTH T __high2##word(T##2 a) { return a.y; }                                             \
  __GANGWAY_BOTH T##2 __low2##word##2(T##2 a) { return T##2(a.x, a.x); }                             \
  __GANGWAY_BOTH T##2 __high2##word##2(T##2 a) { return T##2(a.y, a.y); }                            \
  __GANGWAY_BOTH T##2 __lows2##word##2(T##2 a, T##2 b) { return T##2(a.x, b.x); }                    \
  __GANGWAY_BOTH T##2 __highs2##word##2(T##2 a, T##2 b) { return T##2(a.y, b.y); }                   \
  __GANGWAY_BOTH T##2 __lowhigh2highlow(T##2 a) { return T##2(a.y, a.x); }                           \
  __GANGWAY_BOTH short __##word##_as_short(T a) { return a.__x; }                                    \
  __GANGWAY_BOTH T __short_as_##word(short bits) { return __builtin_bit_cast(T, bits); }             \
  __GANGWAY_BOTH unsigned short __##word##_as_ushort(T a) { return a.__x; }                          \
  __GANGWAY_BOTH T __ushort_as_##word(unsigned short bits) { return __builtin_bit_cast(T, bits); }   \
  __GANGWAY_NARROW_ARITHMETIC(T, add, +) __GANGWAY_NARROW_ARITHMETIC(T, sub, -)                      \
  __GANGWAY_NARROW_ARITHMETIC(T, mul, *) __GANGWAY_NARROW_ARITHMETIC(T, div, /)                      \
  __GANGWAY_NARROW_COMPARISON(T, eq, ==) __GANGWAY_NARROW_COMPARISON(T, ne, !=)                      \
  __GANGWAY_NARROW_COMPARISON(T, lt, <) __GANGWAY_NARROW_COMPARISON(T, le, <=)                       \
  __GANGWAY_NARROW_COMPARISON(T, gt, >) __GANGWAY_NARROW_COMPARISON(T, ge, >=)                       \
  __GANGWAY_NARROW_LIBM(T, sqrt) __GANGWAY_NARROW_LIBM(T, exp) __GANGWAY_NARROW_LIBM(T, exp2)        \
  __GANGWAY_NARROW_LIBM(T, log) __GANGWAY_NARROW_LIBM(T, log2) __GANGWAY_NARROW_LIBM(T, log10)       \
  __GANGWAY_NARROW_LIBM(T, sin) __GANGWAY_NARROW_LIBM(T, cos) __GANGWAY_NARROW_LIBM(T, tanh)         \
  __GANGWAY_NARROW_LIBM(T, floor) __GANGWAY_NARROW_LIBM(T, ceil) __GANGWAY_NARROW_LIBM(T, trunc)     \
  __GANGWAY_NARROW_LIBM(T, rint) __GANGWAY_NARROW_FUNCTION(T, exp10, powf(10, a))                    \
  __GANGWAY_NARROW_FUNCTION(T, rcp, 1 / a) __GANGWAY_NARROW_FUNCTION(T, rsqrt, 1 / sqrtf(a))         \
  __GANGWAY_BOTH T operator-(const T &a) { return -(float)a; }                                       \
  __GANGWAY_BOTH T __hneg(T a) { return -a; }                                                        \
  __GANGWAY_BOTH T __habs(T a) { return fabsf(a); }                                                  \
  __GANGWAY_BOTH T __hmax(T a, T b) { return fmaxf(a, b); }                                          \
  __GANGWAY_BOTH T __hmin(T a, T b) { return fminf(a, b); }                                          \
  __GANGWAY_BOTH bool __hisnan(T a) { return a != a; }                                               \
  __GANGWAY_BOTH T __hfma(T a, T b, T c) { return (double)(float)a * (float)b + (float)c; }          \
  __GANGWAY_BOTH T __hfma_sat(T a, T b, T c) { return fminf(fmaxf(__hfma(a, b, c), 0), 1); }         \
  __GANGWAY_BOTH T __hfma_relu(T a, T b, T c) { T sum = __hfma(a, b, c); return (float)sum < 0 ? T(0) : sum; } \
  __GANGWAY_NARROW_FUSED(T, ) __GANGWAY_NARROW_FUSED(T, _sat) __GANGWAY_NARROW_FUSED(T, _relu)       \
  __GANGWAY_BOTH int __hisinf(T a) { return ((float)a == INFINITY) - ((float)a == -INFINITY); }      \
  __GANGWAY_BOTH T operator+(const T &a) { return a; }                                               \
  __GANGWAY_BOTH T &operator++(T &a) { return a += T(1); }                                           \
  __GANGWAY_BOTH T &operator--(T &a) { return a -= T(1); }                                           \
  __GANGWAY_BOTH T operator++(T &a, int) { T old = a; return ++a, old; }                             \
  __GANGWAY_BOTH T operator--(T &a, int) { T old = a; return --a, old; }                             \
  __GANGWAY_NARROW_PAIR(T, __hneg2, __hneg) __GANGWAY_NARROW_PAIR(T, __habs2, __habs)                \
  __GANGWAY_NARROW_PAIR(T, __hisnan2, __hisnan) __GANGWAY_NARROW_PAIR(T, operator-, __hneg)          \
  __GANGWAY_NARROW_PAIRS(T, __hmax2, __hmax) __GANGWAY_NARROW_PAIRS(T, __hmin2, __hmin)              \
  __GANGWAY_NARROW_PAIRS(T, __h2div, __hdiv)                                                         \
  __GANGWAY_NARROW_ON_DEVICE(T) __GANGWAY_NARROW_ON_DEVICE(T##2)

/* Rounds to odd, so that rounding again to 16 bits gives what one rounding would. */
__GANGWAY_BOTH float __gangway_to_float(float value) { return value; }
template <class Number> __GANGWAY_BOTH float __gangway_to_float(Number number) {
  double value = number;
  float near = value;
  if (near == value || value != value) return near;
  unsigned bits = __builtin_bit_cast(unsigned, near) - (fabs((double)near) > fabs(value));
  return __builtin_bit_cast(float, bits | 1);
}

#endif
