#include "check.h"

static void triad(int n, double *a, const double *b, double scale) {
#pragma acc parallel loop copy(a[0:n]) copyin(b[0:n])
  for (int i = 0; i < n; i++) a[i] += scale * b[i]; //~ info: gang
}

int main(void) {
  /* Around the sizes of a warp and a block. */
  const int sizes[] = {0, 1, 31, 32, 33, 127, 128, 129, 1023, 1025, 70001};
  for (int s = 0; s < 11; s++) {
    int n = sizes[s];
    double *a = ramp(n + 1), *b = ramp(n + 1);
    triad(n, a, b, 2);
    for (int i = 0; i < n; i++) CHECK_EQUAL(a[i], 3 * i);
    CHECK_EQUAL(a[n], n);
    free(a), free(b);
  }
}
