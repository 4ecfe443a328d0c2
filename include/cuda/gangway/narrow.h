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
  __GANGWAY_BOTH T##2 operator sign(const T##2 &a, const T##2 &b) { return __h##name##2(a, b); }     \
  __GANGWAY_BOTH T##2 &operator sign##=(T##2 &a, const T##2 &b) { return a = a sign b; }
#define __GANGWAY_NARROW_COMPARISON(T, name, sign)                                                   \
  __GANGWAY_BOTH bool __h##name(T a, T b) { return (float)a < (float)b || (float)a >= (float)b ? (float)a sign(float) b : false; } \
  __GANGWAY_BOTH bool operator sign(const T &a, const T &b) { return (float)a sign(float) b; }
#define __GANGWAY_NARROW_FUNCTION(T, name) __GANGWAY_BOTH T h##name(T a) { return name##f(a); }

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
  __GANGWAY_BOTH T __int2##word##_rn(int a) { return a; }                                            \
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
  __GANGWAY_BOTH unsigned short __##word##_as_ushort(T a) { return a.__x; }                          \
  __GANGWAY_BOTH T __ushort_as_##word(unsigned short bits) { return __builtin_bit_cast(T, bits); }   \
  __GANGWAY_NARROW_ARITHMETIC(T, add, +) __GANGWAY_NARROW_ARITHMETIC(T, sub, -)                      \
  __GANGWAY_NARROW_ARITHMETIC(T, mul, *) __GANGWAY_NARROW_ARITHMETIC(T, div, /)                      \
  __GANGWAY_NARROW_COMPARISON(T, eq, ==) __GANGWAY_NARROW_COMPARISON(T, ne, !=)                      \
  __GANGWAY_NARROW_COMPARISON(T, lt, <) __GANGWAY_NARROW_COMPARISON(T, le, <=)                       \
  __GANGWAY_NARROW_COMPARISON(T, gt, >) __GANGWAY_NARROW_COMPARISON(T, ge, >=)                       \
  __GANGWAY_NARROW_FUNCTION(T, sqrt) __GANGWAY_NARROW_FUNCTION(T, exp) __GANGWAY_NARROW_FUNCTION(T, log) \
  __GANGWAY_NARROW_FUNCTION(T, sin) __GANGWAY_NARROW_FUNCTION(T, cos)                                \
  __GANGWAY_BOTH T operator-(const T &a) { return -(float)a; }                                       \
  __GANGWAY_BOTH T __hneg(T a) { return -a; }                                                        \
  __GANGWAY_BOTH T __habs(T a) { return fabsf(a); }                                                  \
  __GANGWAY_BOTH T __hmax(T a, T b) { return fmaxf(a, b); }                                          \
  __GANGWAY_BOTH T __hmin(T a, T b) { return fminf(a, b); }                                          \
  __GANGWAY_BOTH bool __hisnan(T a) { return a != a; }                                               \
  __GANGWAY_BOTH T __hfma(T a, T b, T c) { return (double)(float)a * (float)b + (float)c; }          \
  __GANGWAY_BOTH T##2 __hfma2(T##2 a, T##2 b, T##2 c) { return T##2(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)); }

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
