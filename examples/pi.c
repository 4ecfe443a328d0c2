/* Pi as the integral of 4 / (1 + x^2) from 0 to 1.

     gwcc -fast -acc pi.c -o pi && ./pi */
#include "timing.h"
#include <math.h>

static double pi_serial(long steps) {
  double sum = 0;
  for (long i = 0; i < steps; i++) {
    double x = (i + 0.5) / steps;
    sum += 4 / (1 + x * x);
  }
  return sum / steps;
}

static double pi_parallel(long steps) {
  double sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (long i = 0; i < steps; i++) {
    double x = (i + 0.5) / steps;
    sum += 4 / (1 + x * x);
  }
  return sum / steps;
}

int main(int argc, char **argv) {
  long steps = is_small(argc, argv) ? 100000 : 1000000000;
  pi_parallel(1); /* Starts the device. */

  double start = seconds();
  double expected = pi_serial(steps);
  double middle = seconds();
  double pi = pi_parallel(steps);
  double end = seconds();

  printf("pi is %.10f after %ld steps\n", pi, steps);
  compare_times(middle - start, end - middle);
  if (fabs(pi - expected) < 1e-9) return 0;
  fprintf(stderr, "the serial result is %.10f\n", expected);
  return 1;
}
