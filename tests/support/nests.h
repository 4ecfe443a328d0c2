/* Runs a generated loop nest on the device and serially from the same data, and compares. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The largest subscript is twice 26 * 26 * 26. `b` lies APART from `a`, or overlaps it. */
enum { SIZE = 36000, MARGIN = 4, APART = SIZE + MARGIN, POOL = 3 * APART + MARGIN };

typedef struct {
  unsigned sum, bits, most, least;
  double real;
} Totals;

typedef void Nest(unsigned *a, unsigned *b, const unsigned *c, int n, int m, int l, Totals *);

#define COMPARE(...) compare(#__VA_ARGS__, __VA_ARGS__)

static void compare(const char *call, Nest *nest, Nest *serial, int n, int m, int l, int offset) {
  static unsigned got[POOL], want[POOL], state = 1;
  for (int i = 0; i < POOL; i++) got[i] = want[i] = (state = state * 1664525 + 1013904223) >> 4;
  Totals got_totals = {1, 2, 3, 4000000000, 5}, want_totals = got_totals;

#pragma acc data copy(got)
  nest(got + MARGIN, got + MARGIN + offset, got + MARGIN + 2 * APART, n, m, l, &got_totals);
  serial(want + MARGIN, want + MARGIN + offset, want + MARGIN + 2 * APART, n, m, l, &want_totals);

  for (int i = 0; i < POOL; i++)
    if (got[i] != want[i]) {
      fprintf(stderr, "COMPARE(%s): a[%d] is %u, not %u\n", call, i - MARGIN, got[i], want[i]);
      exit(1);
    }
  if (memcmp(&got_totals, &want_totals, sizeof got_totals)) {
    fprintf(stderr, "COMPARE(%s): a reduction differs\n", call);
    exit(1);
  }
}
