#include "check.h"

enum { ROWS = 600, COLUMNS = 500, N = ROWS * COLUMNS };

static void check(int bins, const unsigned *keys) {
  int *counts = calloc(bins, sizeof *counts), *want = calloc(bins, sizeof *want);
  double *weights = calloc(bins, sizeof *weights);
  for (int i = 0; i < N; i++) want[keys[i] % bins]++;
#pragma acc parallel loop reduction(+: counts[0:bins])
  for (int i = 0; i < N; i++) //~ info: atomic sums of 'counts' gathered
    counts[keys[i] % bins]++;
#pragma acc parallel loop reduction(+: weights[0:bins]) copyin(keys[0:N])
  for (int row = 0; row < ROWS; row++) {
#pragma acc loop reduction(+: weights[0:bins])
    for (int column = row % 1; column < COLUMNS + (row > ROWS); column++)
      weights[keys[row * COLUMNS + column] % bins] -= 0.5;
  }
  for (int bin = 0; bin < bins; bin++) CHECK(counts[bin] == want[bin] && weights[bin] == -0.5 * want[bin]);
  free(counts), free(want), free(weights);
}

int main(void) {
  static unsigned keys[N];
  for (unsigned i = 0; i < N; i++) keys[i] = i * 2654435761u >> 9;
  check(3, keys);
  check(5001, keys);
  check(70001, keys);
}
