// Host threads share `i` and `scale`, but each region has its own.
//~ flags: -mp=gpu
#include "check.h"

enum { PARTS = 4, N = 2000 };

int main(void) {
  double *a = ramp(PARTS * N), scale = 1;
  int i = -1;
#pragma omp parallel for num_threads(2)
  for (int part = 0; part < PARTS; part++) {
#pragma omp target teams distribute parallel for map(a[part * N:N])
    for (i = part * N; i < (part + 1) * N; i++) { //~ info: gang, vector
      scale = part;
      a[i] *= scale;
    }
  }
  CHECK(i == -1 && scale == 1);
  for (i = 0; i < PARTS * N; i++) CHECK_EQUAL(a[i], i * (i / N));
}
