// The parts of Flang's library that kernels use.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *malloc(size_t bytes);
void free(void *memory);
int memcmp(const void *left, const void *right, size_t count);
void *memchr(const void *bytes, int wanted, size_t count);

typedef struct {
  int64_t lower, extent, stride;
} Dimension;

typedef struct {
  char *base;
  int64_t element_bytes;
  int32_t version;
  uint8_t rank, type, attribute, extra;
  Dimension dimensions[];
} Descriptor;

int64_t _FortranASize(const Descriptor *array, const char *file, int line) {
  (void)file, (void)line;
  int64_t size = 1;
  for (int d = 0; d < array->rank; d++)
    size *= array->dimensions[d].extent;
  return size;
}

int64_t _FortranASizeDim(const Descriptor *array, int dimension, const char *file, int line) {
  (void)file, (void)line;
  return array->dimensions[dimension - 1].extent;
}

int64_t _FortranALboundDim(const Descriptor *array, int dimension, const char *file, int line) {
  (void)file, (void)line;
  const Dimension *own = &array->dimensions[dimension - 1];
  return own->extent ? own->lower : 1;
}

static char *element(const Descriptor *array, int64_t number) {
  char *address = array->base;
  for (int d = 0; d < array->rank; d++) {
    address += number % array->dimensions[d].extent * array->dimensions[d].stride;
    number /= array->dimensions[d].extent;
  }
  return address;
}

static void copy_elements(const Descriptor *to, const Descriptor *from) {
  for (int64_t number = 0, size = _FortranASize(from, 0, 0); number < size; number++) {
    char *target = element(to, number), *source = element(from, number);
    for (int64_t byte = 0; byte < from->element_bytes; byte++)
      target[byte] = source[byte];
  }
}

// A contiguous copy of an argument that has strides.
void _FortranACopyInAssign(Descriptor *copy, const Descriptor *array, const char *file, int line) {
  (void)file, (void)line;
  int64_t bytes = array->element_bytes;
  *copy = *array;
  for (int d = 0; d < array->rank; d++) {
    copy->dimensions[d] = (Dimension){array->dimensions[d].lower, array->dimensions[d].extent, bytes};
    bytes *= array->dimensions[d].extent;
  }
  copy->base = malloc(bytes ? bytes : 1);
  copy_elements(copy, array);
}

void _FortranACopyOutAssign(Descriptor *array, Descriptor *copy, const char *file, int line) {
  (void)file, (void)line;
  if (array)
    copy_elements(array, copy);
  free(copy->base);
}

#define POWER(name, Complex, Integer)                                                              \
  Complex name(Complex base, Integer exponent) {                                                   \
    Complex result = 1;                                                                            \
    for (uint64_t rest = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent; rest; rest /= 2) { \
      if (rest % 2)                                                                                \
        result *= base;                                                                            \
      base *= base;                                                                                \
    }                                                                                              \
    return exponent < 0 ? 1 / result : result;                                                     \
  }
POWER(_FortranAcpowi, float _Complex, int32_t)
POWER(_FortranAcpowk, float _Complex, int64_t)
POWER(_FortranAzpowi, double _Complex, int32_t)
POWER(_FortranAzpowk, double _Complex, int64_t)

// The intrinsics that take a real number apart. `x - x` is zero for every finite one.
#define MODEL(kind, Real, suffix, digits, tiny)                                                    \
  int32_t _FortranAExponent##kind##_4(Real x) {                                                    \
    return x == 0 ? 0 : x - x == 0 ? __builtin_ilogb##suffix(x) + 1 : INT32_MAX;                   \
  }                                                                                                \
  Real _FortranAFraction##kind(Real x) {                                                           \
    return x - x == 0 ? __builtin_ldexp##suffix(x, -_FortranAExponent##kind##_4(x)) : x - x;       \
  }                                                                                                \
  Real _FortranAScale##kind(Real x, int64_t by) {                                                  \
    return __builtin_ldexp##suffix(x, by > 9999 ? 9999 : by < -9999 ? -9999 : (int)by);            \
  }                                                                                                \
  Real _FortranASpacing##kind(Real x) {                                                            \
    if (x - x != 0)                                                                                \
      return x - x;                                                                                \
    Real gap = __builtin_ldexp##suffix(1, _FortranAExponent##kind##_4(x) - digits);                \
    return x == 0 || gap < tiny ? tiny : gap;                                                      \
  }                                                                                                \
  Real _FortranASetExponent##kind(Real x, int64_t to) {                                            \
    return _FortranAScale##kind(_FortranAFraction##kind(x), to);                                   \
  }                                                                                                \
  Real _FortranARRSpacing##kind(Real x) { return __builtin_fabs##suffix(_FortranASetExponent##kind(x, digits)); }
MODEL(4, float, f, 24, __FLT_MIN__)
MODEL(8, double, , 53, __DBL_MIN__)

double __gangway_nv_erfcx(double x);
double _FortranAErfcScaled8(double x) { return __gangway_nv_erfcx(x); }
float _FortranAErfcScaled4(float x) { return __gangway_nv_erfcx(x); }

size_t _FortranAIndex1(const char *text, size_t length, const char *wanted, size_t count, bool back) {
  for (size_t step = 0; step + count <= length; step++) {
    size_t at = back ? length - count - step : step;
    if (memcmp(text + at, wanted, count) == 0)
      return at + 1;
  }
  return 0;
}

#define SEARCH(name, is_in_set)                                                                    \
  size_t name(const char *text, size_t length, const char *set, size_t count, bool back) {         \
    for (size_t step = 0; step < length; step++) {                                                 \
      size_t at = back ? length - 1 - step : step;                                                 \
      if ((memchr(set, text[at], count) != NULL) == is_in_set)                                     \
        return at + 1;                                                                             \
    }                                                                                              \
    return 0;                                                                                      \
  }
SEARCH(_FortranAScan1, true)
SEARCH(_FortranAVerify1, false)
