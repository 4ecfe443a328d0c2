/* Complex numbers as NVIDIA's libraries take them. */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_
#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

/* The quotient scales its operands first, so that their squares do not overflow. */
#define __GANGWAY_COMPLEX(C, T, f)                                                                \
  static __GANGWAY_BOTH C make_##C(T x, T y) { C z = {x, y}; return z; }                          \
  static __GANGWAY_BOTH T cuCreal##f(C z) { return z.x; }                                         \
  static __GANGWAY_BOTH T cuCimag##f(C z) { return z.y; }                                         \
  static __GANGWAY_BOTH T cuCabs##f(C z) { return hypot##f(z.x, z.y); }                           \
  static __GANGWAY_BOTH C cuConj##f(C z) { return make_##C(z.x, -z.y); }                          \
  static __GANGWAY_BOTH C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }          \
  static __GANGWAY_BOTH C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }          \
  static __GANGWAY_BOTH C cuCmul##f(C a, C b) {                                                   \
    return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                \
  }                                                                                               \
  static __GANGWAY_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }      \
  static __GANGWAY_BOTH C cuCdiv##f(C a, C b) {                                                   \
    T scale = fabs##f(b.x) + fabs##f(b.y), x = b.x / scale, y = b.y / scale, norm = x * x + y * y; \
    return cuCmul##f(make_##C(a.x / scale, a.y / scale), make_##C(x / norm, -y / norm));          \
  }

__GANGWAY_COMPLEX(cuFloatComplex, float, f)
__GANGWAY_COMPLEX(cuDoubleComplex, double, )

static __GANGWAY_BOTH cuComplex make_cuComplex(float x, float y) { return make_cuFloatComplex(x, y); }
static __GANGWAY_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) {
  return make_cuDoubleComplex(z.x, z.y);
}
static __GANGWAY_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return make_cuFloatComplex((float)z.x, (float)z.y);
}

#endif
