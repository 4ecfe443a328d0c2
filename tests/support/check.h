/* Assertions for test programs. They work in C and C++, and NDEBUG does not remove them. */
#ifndef CHECK_H
#define CHECK_H
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check_true(!!(condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(got, want) check_close((got), (want), 0, #got, __FILE__, __LINE__)
/* The tolerance is relative, and absolute for values below 1. */
#define CHECK_CLOSE(got, want, tolerance) \
  check_close((got), (want), (tolerance), #got, __FILE__, __LINE__)

static inline void check_true(int holds, const char *text, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: check failed: %s\n", file, line, text);
  exit(1);
}

/* A long double holds every 64-bit integer exactly. */
static inline void check_close(long double got, long double want, long double tolerance,
                               const char *text, const char *file, int line) {
  if (got == want || fabsl(got - want) <= tolerance * fmaxl(1, fabsl(want))) return;
  fprintf(stderr, "%s:%d: %s is %.17Lg, not %.17Lg\n", file, line, text, got, want);
  exit(1);
}

/* 0, 1, 2, ... on the heap. */
static inline double *ramp(long n) {
  double *values = (double *)malloc(n * sizeof *values);
  CHECK(values);
  for (long i = 0; i < n; i++) values[i] = i;
  return values;
}
#endif
