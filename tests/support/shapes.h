/* Runs a generated nest of a special shape on the device and serially from the same data, and
   compares. */
#include <stdio.h>
#include <stdlib.h>

#define PARAMETERS void *as, const void *bs, const void *cs, int n, int m, int l
#define BEGIN(type)           \
  typedef type T;             \
  T *a = as;                  \
  const T *b = bs, *c = cs;   \
  double sum = 0;             \
  (void)a, (void)b, (void)c, (void)m, (void)l

/* Each array has `length` elements, and starts `skew` past the start of its device copy. */
#define COMPARE(number, T, n, m, l, length, skew)                                           \
  do {                                                                                      \
    long count = (length) + (skew);                                                         \
    T *got = malloc(4 * count * sizeof *got), *want = got + count, *b = want + count;       \
    T *c = b + count;                                                                       \
    for (long i = 0; i < count; i++)                                                        \
      got[i] = want[i] = digit(), b[i] = digit(), c[i] = digit();                           \
    double sum;                                                                             \
    _Pragma("acc data copy(got[0:count]) copyin(b[0:count], c[0:count])")                   \
    sum = nest##number(got + (skew), b + (skew), c + (skew), n, m, l);                      \
    if (sum != serial##number(want + (skew), b + (skew), c + (skew), n, m, l))              \
      differs(__LINE__, -1);                                                                \
    for (long i = 0; i < count; i++)                                                        \
      if (got[i] != want[i]) differs(__LINE__, i);                                          \
    free(got);                                                                              \
  } while (0)

static inline long clamped(long index, long last) {
  index = index < 0 ? 0 : index;
  return index > last ? last : index;
}

static int digit(void) {
  static unsigned state = 1;
  return (state = state * 1664525 + 1013904223) >> 29;
}

static void differs(int line, long element) {
  fprintf(stderr, "line %d: element %ld differs (-1 is the sum)\n", line, element);
  exit(1);
}
