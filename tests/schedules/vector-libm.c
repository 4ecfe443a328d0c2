/* With -fast a CPU's kernels call libm on whole vectors, which is right to four units in the last place. */
//~ flags: -fast
#include "check.h"
#include <float.h>

int main(void) {
  enum { N = 10007 };
  static double x[N], e[N], p[N];
  static float s[N];
  for (int i = 0; i < N; i++) x[i] = 1 + i * 3.0 / N;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) e[i] = exp(x[i]), p[i] = pow(x[i], x[i]), s[i] = logf((float)x[i]);
  for (int i = 0; i < N; i++) {
    CHECK_CLOSE(e[i], expl(x[i]), 4 * DBL_EPSILON);
    CHECK_CLOSE(p[i], powl(x[i], x[i]), 4 * DBL_EPSILON);
    CHECK_CLOSE(s[i], logl((float)x[i]), 4 * FLT_EPSILON);
  }
}
