#include "check.h"

#define ALL(x) \
  {sin(x), cos(x), tan(x), atan2(x, 2), exp(x), log(x), log10(x), pow(x, 1.7), sqrt(x), cbrt(x), \
   tanh(x), erf(x), hypot(x, 3), fmod(100 * x, 7), floor(9 * x), lround(9 * x), fmax(x, 0.5), \
   fabs(-x), ldexp(x, 3), sinf(x), expf(x), powf(x, 3), sqrtf(x), fmodf(8 * x, 3), abs((int)(-9 * x))}

enum { N = 64, FUNCTIONS = 25, IN_DOUBLE = 19 };

int main(void) {
  static double got[N][FUNCTIONS];
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < N; i++) {
    double x = (i + 1) / 64.0, values[] = ALL(x);
    for (int f = 0; f < FUNCTIONS; f++) got[i][f] = values[f];
  }
  for (int i = 0; i < N; i++) {
    double x = (i + 1) / 64.0, want[] = ALL(x);
    for (int f = 0; f < FUNCTIONS; f++) CHECK_CLOSE(got[i][f], want[f], f < IN_DOUBLE ? 1e-14 : 1e-6);
  }
}
