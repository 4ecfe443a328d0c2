//~ flags: -fast
#include "check.h"
#include <math.h>

int main(void) {
  enum { N = 4000 };
  static double x[N], quotient[N], root[N];
  for (int i = 2; i < N; i++) x[i] = ldexp(1 + i / 4001.0, i % 1200 - 600);
  x[1] = INFINITY;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    quotient[i] = 3 / x[i];
    root[i] = 1 / sqrt(x[i] * 2);
  }
  CHECK(isinf(quotient[0]) && isinf(root[0]) && quotient[1] == 0 && root[1] == 0);
  for (int i = 2; i < N; i++) {
    CHECK(fabs(quotient[i] / (3 / x[i]) - 1) < 1e-15);
    CHECK(fabs(root[i] * sqrt(x[i] * 2) - 1) < 1e-15);
  }
}
