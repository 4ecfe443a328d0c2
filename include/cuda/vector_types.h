/* char1 to double4, and dim3. */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__
#include "host_defines.h"

#define __GANGWAY_VECTORS(name, T)                                                   \
  typedef struct name##1 { T x; } name##1;                                           \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;               \
  typedef struct name##3 { T x, y, z; } name##3;                                     \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4;

#define __GANGWAY_EACH_VECTOR(X)                                                     \
  X(char, signed char) X(uchar, unsigned char) X(short, short) X(ushort, unsigned short) \
  X(int, int) X(uint, unsigned) X(long, long) X(ulong, unsigned long)                \
  X(longlong, long long) X(ulonglong, unsigned long long) X(float, float) X(double, double)

__GANGWAY_EACH_VECTOR(__GANGWAY_VECTORS)
typedef double4 double4_16a;
typedef longlong4 longlong4_16a;
typedef ulonglong4 ulonglong4_16a;

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
#if __cplusplus >= 201103L
#define __GANGWAY_CONSTANT constexpr __GANGWAY_BOTH
#else
#define __GANGWAY_CONSTANT __GANGWAY_BOTH
#endif
  __GANGWAY_CONSTANT dim3(unsigned __x = 1, unsigned __y = 1, unsigned __z = 1) : x(__x), y(__y), z(__z) {}
  __GANGWAY_CONSTANT dim3(uint3 __v) : x(__v.x), y(__v.y), z(__v.z) {}
  __GANGWAY_BOTH operator uint3() const {
    uint3 __v = {x, y, z};
    return __v;
  }
#endif
} dim3;

#endif
