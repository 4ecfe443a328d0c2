#include "check.h"
#include <complex.h>

int main(void) {
  int bins[5] = {1, 1, 1, 1, 1};
  double *section = ramp(6);
  struct { int count; double weight; } sums = {1, 2};
  double complex z = 1;
#pragma acc parallel loop reduction(+: bins, section[2:3], sums, z)
  for (int i = 0; i < 3000; i++) {
    bins[i % 5] += 1;
    section[2 + i % 3] += 2;
    sums.count += 1;
    sums.weight += 0.5;
    z += 1 + 2 * I;
  }
  for (int b = 0; b < 5; b++) CHECK_EQUAL(bins[b], 601);
  for (int s = 0; s < 6; s++) CHECK_EQUAL(section[s], s + (s >= 2 && s < 5 ? 2000 : 0));
  CHECK(sums.count == 3001 && sums.weight == 1502);
  CHECK(creal(z) == 3001 && cimag(z) == 6000);
}
