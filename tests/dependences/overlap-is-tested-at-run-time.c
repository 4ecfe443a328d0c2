#include "check.h"

static void step(int n, double *to, const double *from) {
#pragma acc kernels present(to[0:n], from[0:n])
  for (int i = 0; i < n; i++) to[i] = from[i] + 2; //~ info: gang
}

int main(void) {
  const int n = 1000, offsets[] = {1000, 0, 1, -1, 999, -999};
  for (int o = 0; o < 6; o++) {
    double *got = ramp(3 * n), *want = ramp(3 * n);
#pragma acc data copy(got[0:3 * n])
    step(n, got + n + offsets[o], got + n);
    for (int i = 0; i < n; i++) want[n + offsets[o] + i] = want[n + i] + 2;
    for (int i = 0; i < 3 * n; i++) CHECK_EQUAL(got[i], want[i]);
  }
}
