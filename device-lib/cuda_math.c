// libdevice's functions for CUDA kernels that run on the CPU: `__nv_f` is `__gangway_nv_f`.
// They rest on the C library, so their last bits may differ from a GPU's.

#include <stdint.h>

#define NV(name) __gangway_nv_##name
#define PI 3.14159265358979323846
#define ROOT_HALF 0.70710678118654752440
typedef long long ll;
typedef unsigned long long ull;

// A function of the C library, in both precisions.
#define BOTH(F, name) F(name, double) F(name##f, float)
#define UNARY(name, T) T NV(name)(T x) { return __builtin_##name(x); }
#define BINARY(name, T) T NV(name)(T x, T y) { return __builtin_##name(x, y); }
#define TERNARY(name, T) T NV(name)(T x, T y, T z) { return __builtin_##name(x, y, z); }
#define SCALING(name, T) T NV(name)(T x, int by) { return __builtin_##name(x, by); }
#define TO_INTEGER(name, T) ll NV(name)(T x) { return __builtin_##name(x); }
#define BESSEL(name, T) T name(T); T NV(name)(T x) { return name(x); }
#define BESSEL_OF_ORDER(name, T) T name(int, T); T NV(name)(int order, T x) { return name(order, x); }
#define EXPONENT(name, T) int NV(name)(T x) { return __builtin_##name(x); }
#define SPLIT(name, T) T NV(name)(T x, int *exponent) { return __builtin_##name(x, exponent); }
#define FRACTION(name, T) T NV(name)(T x, T *whole) { return __builtin_##name(x, whole); }
#define QUOTIENT(name, T) T NV(name)(T x, T y, int *bits) { return __builtin_##name(x, y, bits); }

BOTH(UNARY, acos) BOTH(UNARY, acosh) BOTH(UNARY, asin) BOTH(UNARY, asinh) BOTH(UNARY, atan)
BOTH(UNARY, atanh) BOTH(UNARY, cbrt) BOTH(UNARY, ceil) BOTH(UNARY, cos) BOTH(UNARY, cosh)
BOTH(UNARY, erf) BOTH(UNARY, erfc) BOTH(UNARY, exp) BOTH(UNARY, exp10) BOTH(UNARY, exp2)
BOTH(UNARY, expm1) BOTH(UNARY, fabs) BOTH(UNARY, floor) BOTH(UNARY, lgamma) BOTH(UNARY, log)
BOTH(UNARY, log10) BOTH(UNARY, log1p) BOTH(UNARY, log2) BOTH(UNARY, logb) BOTH(UNARY, nearbyint)
BOTH(UNARY, rint) BOTH(UNARY, round) BOTH(UNARY, sin) BOTH(UNARY, sinh) BOTH(UNARY, sqrt)
BOTH(UNARY, tan) BOTH(UNARY, tanh) BOTH(UNARY, tgamma) BOTH(UNARY, trunc)
BOTH(BINARY, atan2) BOTH(BINARY, copysign) BOTH(BINARY, fdim) BOTH(BINARY, fmax) BOTH(BINARY, fmin)
BOTH(BINARY, fmod) BOTH(BINARY, hypot) BOTH(BINARY, nextafter) BOTH(BINARY, pow)
BOTH(BINARY, remainder) BOTH(TERNARY, fma) BOTH(SCALING, ldexp) BOTH(SCALING, scalbn)
BOTH(SCALING, powi) BOTH(TO_INTEGER, llrint) BOTH(TO_INTEGER, llround) BOTH(EXPONENT, ilogb)
BOTH(SPLIT, frexp) BOTH(FRACTION, modf) BOTH(QUOTIENT, remquo)
BOTH(BESSEL, j0) BOTH(BESSEL, j1) BOTH(BESSEL, y0) BOTH(BESSEL, y1)
BOTH(BESSEL_OF_ORDER, jn) BOTH(BESSEL_OF_ORDER, yn)

static double sine_of_turns(double x) {
  x = __builtin_remainder(x, 2);
  return __builtin_sin(PI * (__builtin_fabs(x) > 0.5 ? __builtin_copysign(1, x) - x : x));
}

static double cosine_of_turns(double x) { return sine_of_turns(0.5 - __builtin_fabs(__builtin_remainder(x, 2))); }

static double scaled_erfc(double x) {
  if (x < 25) {
    double square = x * x;
    return __builtin_exp(square) * (1 + __builtin_fma(x, x, -square)) * __builtin_erfc(x);
  }
  double sum = 1, term = 1;
  for (int n = 1; n < 10; n++) sum += term *= -(2 * n - 1) / (2 * x * x);
  return sum / (x * __builtin_sqrt(PI));
}

static double inverse_erf_near_zero(double y) {
  double x = y;
  for (int step = 0; step < 6; step++) x -= (__builtin_erf(x) - y) * __builtin_sqrt(PI) / 2 * __builtin_exp(x * x);
  return x;
}

// Newton's method on the logarithm, which is concave, so it converges from above.
static double inverse_erfc(double y) {
  if (y >= 0.5 && y <= 1.5) return inverse_erf_near_zero(1 - y);
  double tail = y > 1 ? 2 - y : y, x = __builtin_sqrt(-__builtin_log(tail));
  for (int step = 0; step < 7 && tail > 0; step++) {
    double scaled = scaled_erfc(x);
    x += (__builtin_log(scaled) - x * x - __builtin_log(tail)) * scaled * __builtin_sqrt(PI) / 2;
  }
  return y > 1 ? -x : x;
}

static double inverse_erf(double y) {
  return __builtin_fabs(y) <= 0.5 ? inverse_erf_near_zero(y) : __builtin_copysign(inverse_erfc(1 - __builtin_fabs(y)), y);
}

static double modified_bessel(int order, double x) {
  double term = order ? x / 2 : 1, sum = term;
  for (int k = 1; __builtin_fabs(term) > 1e-18 * __builtin_fabs(sum); k++) sum += term *= x * x / (4.0 * k * (k + order));
  return sum;
}

#define IN_DOUBLE(name, value) \
  double NV(name)(double x) { return value; } float NV(name##f)(float x) { return NV(name)(x); }
IN_DOUBLE(sinpi, sine_of_turns(x))
IN_DOUBLE(cospi, cosine_of_turns(x))
IN_DOUBLE(rcbrt, 1 / __builtin_cbrt(x))
IN_DOUBLE(erfcx, scaled_erfc(x))
IN_DOUBLE(erfinv, inverse_erf(x))
IN_DOUBLE(erfcinv, inverse_erfc(x))
IN_DOUBLE(normcdf, __builtin_erfc(-x * ROOT_HALF) / 2)
IN_DOUBLE(normcdfinv, -inverse_erfc(2 * x) / ROOT_HALF)
IN_DOUBLE(cyl_bessel_i0, modified_bessel(0, x))
IN_DOUBLE(cyl_bessel_i1, modified_bessel(1, x))

#define COMPOSED(f, T)                                                                             \
  T NV(rsqrt##f)(T x) { return 1 / __builtin_sqrt##f(x); }                                         \
  T NV(rhypot##f)(T x, T y) { return 1 / __builtin_hypot##f(x, y); }                               \
  T NV(norm3d##f)(T x, T y, T z) { return __builtin_hypot(__builtin_hypot(x, y), z); }             \
  T NV(norm4d##f)(T x, T y, T z, T w) { return __builtin_hypot(__builtin_hypot(x, y), __builtin_hypot(z, w)); } \
  T NV(rnorm3d##f)(T x, T y, T z) { return 1 / NV(norm3d##f)(x, y, z); }                           \
  T NV(rnorm4d##f)(T x, T y, T z, T w) { return 1 / NV(norm4d##f)(x, y, z, w); }                   \
  T NV(norm##f)(int count, const T *parts) {                                                       \
    double length = 0;                                                                             \
    for (int at = 0; at < count; at++) length = __builtin_hypot(length, parts[at]);                \
    return length;                                                                                 \
  }                                                                                                \
  T NV(rnorm##f)(int count, const T *parts) { return 1 / NV(norm##f)(count, parts); }              \
  T NV(nan##f)(const char *payload) { return (void)payload, __builtin_nan##f(""); }                \
  void NV(sincos##f)(T x, T *sine, T *cosine) { *sine = NV(sin##f)(x), *cosine = NV(cos##f)(x); }  \
  void NV(sincospi##f)(T x, T *sine, T *cosine) { *sine = NV(sinpi##f)(x), *cosine = NV(cospi##f)(x); }
COMPOSED(, double)
COMPOSED(f, float)

#define FAST(name) float NV(fast_##name)(float x) { return __builtin_##name(x); }
FAST(cosf) FAST(sinf) FAST(tanf) FAST(expf) FAST(exp10f) FAST(logf) FAST(log2f) FAST(log10f)
float NV(fast_powf)(float x, float y) { return __builtin_exp2f(y * __builtin_log2f(x)); }
float NV(fast_fdividef)(float x, float y) { return x / y; }
void NV(fast_sincosf)(float x, float *sine, float *cosine) { NV(sincosf)(x, sine, cosine); }
float NV(frsqrt_rn)(float x) { return 1 / __builtin_sqrt(x); }
float NV(saturatef)(float x) { return x >= 1 ? 1 : x > 0 ? x : 0; }

#define TEST(name, T, test) int NV(name)(T x) { return __builtin_##test(x) != 0; }
TEST(finitef, float, isfinite) TEST(isfinited, double, isfinite) TEST(isinff, float, isinf)
TEST(isinfd, double, isinf) TEST(isnanf, float, isnan) TEST(isnand, double, isnan)
TEST(signbitf, float, signbit) TEST(signbitd, double, signbit)

// An operation in each rounding mode. The volatile operands keep it between the changes of mode.
#define ROUNDED(name, R, mode, parameters, operands, value)                      \
  R NV(name) parameters {                                                        \
    unsigned usual = __builtin_ia32_stmxcsr();                                   \
    __builtin_ia32_ldmxcsr((usual & ~0x6000u) | mode << 13);                     \
    operands;                                                                    \
    volatile R result = value;                                                   \
    __builtin_ia32_ldmxcsr(usual);                                               \
    return result;                                                               \
  }
#define LIST(...) __VA_ARGS__
#define IN_EACH_MODE(name, R, parameters, operands, value)                       \
  R NV(name##_rn) parameters { operands; return value; }                         \
  ROUNDED(name##_rd, R, 1, parameters, volatile LIST(operands), value)           \
  ROUNDED(name##_ru, R, 2, parameters, volatile LIST(operands), value)           \
  ROUNDED(name##_rz, R, 3, parameters, volatile LIST(operands), value)
#define OF_ONE(name, R, T, value) IN_EACH_MODE(name, R, (T x), T v[1] = {x}, value)
#define OF_TWO(name, T, sign) IN_EACH_MODE(name, T, (T x, T y), T v[2]; v[0] = x; v[1] = y, v[0] sign v[1])
#define OF_THREE(name, T, f) \
  IN_EACH_MODE(name, T, (T x, T y, T z), T v[3]; v[0] = x; v[1] = y; v[2] = z, __builtin_fma##f(v[0], v[1], v[2]))
#define ARITHMETIC(letter, T, f)                                                                   \
  OF_TWO(letter##add, T, +) OF_TWO(letter##sub, T, -) OF_TWO(letter##mul, T, *) OF_TWO(letter##div, T, /) \
  OF_ONE(letter##rcp, T, T, 1 / v[0]) OF_ONE(letter##sqrt, T, T, __builtin_sqrt##f(v[0])) OF_THREE(fma##f, T, f)
ARITHMETIC(f, float, f)
ARITHMETIC(d, double, )
OF_THREE(fmaf_ieee, float, f)
OF_ONE(double2float, float, double, v[0])
OF_ONE(int2float, float, int, v[0]) OF_ONE(uint2float, float, unsigned, (ll)v[0])
OF_ONE(ll2float, float, ll, v[0]) OF_ONE(ull2float, float, ull, v[0])
OF_ONE(ll2double, double, ll, v[0])
OF_ONE(ull2double, double, ull, (double)(ll)(v[0] >> 32) * 0x1p32 + (double)(ll)(uint32_t)v[0])
double NV(int2double_rn)(int x) { return x; }
double NV(uint2double_rn)(unsigned x) { return x; }

// The compiler makes these conversions saturate, as it does a kernel's own.
#define TO_WHOLE(name, R, T, f)                                   \
  R NV(name##_rn)(T x) { return __builtin_rint##f(x); }           \
  R NV(name##_rd)(T x) { return __builtin_floor##f(x); }          \
  R NV(name##_ru)(T x) { return __builtin_ceil##f(x); }           \
  R NV(name##_rz)(T x) { return x; }
#define FROM_REAL(T, f) \
  TO_WHOLE(T##2int, int, T, f) TO_WHOLE(T##2uint, unsigned, T, f) TO_WHOLE(T##2ll, ll, T, f) TO_WHOLE(T##2ull, ull, T, f)
FROM_REAL(float, f)
FROM_REAL(double, )

#define BITS(name, R, T) R NV(name)(T x) { union { T from; R to; } both = {x}; return both.to; }
BITS(float_as_int, int, float) BITS(float_as_uint, unsigned, float) BITS(int_as_float, float, int)
BITS(uint_as_float, float, unsigned) BITS(double_as_longlong, ull, double) BITS(longlong_as_double, double, ll)
int NV(double2hiint)(double x) { return NV(double_as_longlong)(x) >> 32; }
int NV(double2loint)(double x) { return NV(double_as_longlong)(x); }
double NV(hiloint2double)(unsigned high, unsigned low) { return NV(longlong_as_double)((ull)high << 32 | low); }

#define EXTREMES(prefix, T) \
  T NV(prefix##min)(T x, T y) { return x < y ? x : y; } T NV(prefix##max)(T x, T y) { return x > y ? x : y; }
EXTREMES(, int) EXTREMES(u, unsigned) EXTREMES(ll, ll) EXTREMES(ull, ull)
int NV(abs)(int x) { return x < 0 ? -(unsigned)x : (unsigned)x; }
ll NV(llabs)(ll x) { return x < 0 ? -(ull)x : (ull)x; }
unsigned NV(brev)(unsigned x) { return __builtin_bitreverse32(x); }
ull NV(brevll)(ull x) { return __builtin_bitreverse64(x); }
int NV(clz)(unsigned x) { return x ? __builtin_clz(x) : 32; }
int NV(clzll)(ull x) { return x ? __builtin_clzll(x) : 64; }
int NV(ffs)(int x) { return __builtin_ffs(x); }
int NV(ffsll)(ll x) { return __builtin_ffsll(x); }
int NV(popc)(unsigned x) { return __builtin_popcount(x); }
int NV(popcll)(ull x) { return __builtin_popcountll(x); }
int NV(mul24)(unsigned x, unsigned y) { return (ll)((int)(x << 8) >> 8) * ((int)(y << 8) >> 8); }
unsigned NV(umul24)(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
ll NV(mul64hi)(ll x, ll y) { return (__int128)x * y >> 64; }
ull NV(umul64hi)(ull x, ull y) { return (unsigned __int128)x * y >> 64; }

#define WIDENED(u, T, W)                                                         \
  T NV(u##mulhi)(T x, T y) { return (W)x * y >> 32; }                            \
  T NV(u##hadd)(T x, T y) { return ((W)x + y) >> 1; }                            \
  T NV(u##rhadd)(T x, T y) { return ((W)x + y + 1) >> 1; }                       \
  unsigned NV(u##sad)(T x, T y, unsigned sum) { return sum + (x > y ? (W)x - y : (W)y - x); }
WIDENED(, int, ll)
WIDENED(u, unsigned, ull)

unsigned NV(byte_perm)(unsigned low, unsigned high, unsigned choices) {
  unsigned chosen = 0;
  for (int at = 0; at < 4; at++) chosen |= (((ull)high << 32 | low) >> 8 * (choices >> 4 * at & 7) & 0xff) << 8 * at;
  return chosen;
}
