//~ flags: -fast -Wno-unused-parameter
/* Small integers keep every sum exact, in any order. */
#include "check.h"
#include <string.h>

#define PARAMETERS int m, int n, int depth, const double *a, const double *b, double *c, double *d
#define SCALED                                                                \
  for (int i = 0; i < m; i++) {                                               \
    for (int j = 0; j < n; j++) c[i * n + j] *= 3;                            \
    for (int k = 0; k < depth; k++) {                                         \
      double factor = 2 * a[i * depth + k];                                   \
      for (int j = 0; j < n; j++) c[i * n + j] += factor * b[k * n + j];      \
    }                                                                         \
  }
#define OUTERMOST                                                             \
  for (int k = 1; k < depth; k++)                                             \
    for (int j = 0; j < n; j++)                                               \
      for (int i = 0; i < m; i++) c[j * m + i] -= a[k * m + i] * b[j * depth + k];
/* The second sum needs the whole of the first. */
#define CHAINED                                                               \
  for (int i = 0; i < m; i++) {                                               \
    d[i] = 1;                                                                 \
    for (int j = 0; j < n; j++) d[i] += a[i * n + j] * b[j];                  \
    for (int j = 0; j < n; j++) c[j] += a[i * n + j] * d[i];                  \
  }
/* Each row needs the sums of those before, so nothing may move. */
#define ENTANGLED                                                             \
  for (int i = 0; i < m; i++) {                                               \
    d[i] = c[0];                                                              \
    for (int j = 0; j < n; j++) c[j] += a[i * n + j];                         \
  }

static void scaled(PARAMETERS) {
#pragma acc kernels
  SCALED //~ info: matrix product
}
static void outermost(PARAMETERS) {
#pragma acc kernels
  OUTERMOST //~ info: matrix product
}
static void chained(PARAMETERS) {
#pragma acc kernels
  CHAINED //~ info: reduction(+:d)
}
static void entangled(PARAMETERS) {
#pragma acc kernels
  ENTANGLED //~ no-info: reduction
}
static void serial(int which, PARAMETERS) {
  if (which == 0) SCALED
  if (which == 1) OUTERMOST
  if (which == 2) CHAINED
  if (which == 3) ENTANGLED
}

/* With a `gap` of 1, the output overlaps an input. */
static void compare(int m, int n, int depth, int gap) {
  enum { EACH = 10000 };
  static double got[4 * EACH], want[4 * EACH];
  void (*const all[])(PARAMETERS) = {scaled, outermost, chained, entangled};
  for (int which = 0; which < 4; which++) {
    for (int i = 0; i < 4 * EACH; i++) got[i] = want[i] = i * 7 % 5 - 2;
#pragma acc data copy(got) if (gap == 1)
    all[which](m, n, depth, got, got + EACH, got + EACH + gap, got + 3 * EACH);
    serial(which, m, n, depth, want, want + EACH, want + EACH + gap, want + 3 * EACH);
    for (int i = 0; i < 4 * EACH; i++) CHECK_EQUAL(got[i], want[i]);
  }
}

static void reduced(int n) {
  int overlaps[100] = {0};
#pragma acc parallel loop reduction(+: overlaps[0:100])
  for (int i = 0; i < n; i++) //~ info: reduction(+:overlaps
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) overlaps[i + j] += k;
  CHECK_EQUAL(overlaps[n - 1], n * n * (n - 1) / 2);
}

int main(void) {
  reduced(50);
  compare(5, 3, 4, 10000);
  compare(97, 85, 70, 10000);
  compare(4, 3, 0, 10000);
  compare(3, 2, 2, 1);
}
