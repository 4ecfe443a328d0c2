/* make_char1 to make_double4. */
#ifndef __VECTOR_FUNCTIONS_H__
#define __VECTOR_FUNCTIONS_H__
#include "vector_types.h"

#define __GANGWAY_MAKE(V, parameters, ...) \
  static __GANGWAY_BOTH V make_##V parameters { V __v = {__VA_ARGS__}; return __v; }
#define __GANGWAY_MAKERS(name, T)                                \
  __GANGWAY_MAKE(name##1, (T __x), __x)                          \
  __GANGWAY_MAKE(name##2, (T __x, T __y), __x, __y)              \
  __GANGWAY_MAKE(name##3, (T __x, T __y, T __z), __x, __y, __z)  \
  __GANGWAY_MAKE(name##4, (T __x, T __y, T __z, T __w), __x, __y, __z, __w)

__GANGWAY_EACH_VECTOR(__GANGWAY_MAKERS)

#endif
