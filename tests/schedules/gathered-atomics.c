/* Some bins fit in a gang's private sums, and the rest do not. */
#include "check.h"

int main(void) {
  enum { BINS = 3000, N = 100003 };
  static int counts[BINS], expected[BINS];
  static double weights[BINS];
#pragma acc parallel loop copy(counts, weights)
  for (int i = 0; i < N; i++) { //~ info: atomic sums of 'counts'
#pragma acc atomic
    counts[i * 7 % BINS]++;
#pragma acc atomic
    weights[i * 7 % BINS] += 0.5;
  }
  for (int i = 0; i < N; i++) expected[i * 7 % BINS]++;
  for (int bin = 0; bin < BINS; bin++) {
    CHECK_EQUAL(counts[bin], expected[bin]);
    CHECK_EQUAL(weights[bin], 0.5 * expected[bin]);
  }
}
