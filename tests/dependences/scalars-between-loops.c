#include "check.h"

int main(void) {
  int n = 1024, last = -1;
  double *a = ramp(n), mean = 0;
#pragma acc kernels copy(a[0:n])
  {
    for (int i = 0; i < n; i++) mean += a[i];
    mean /= n;
    for (int i = 0; i < n; i++) a[i] -= mean;
    for (int i = 0; i < n; i++)
      if (a[i] < 0) last = i;
  }
  CHECK(mean == 511.5 && last == 511);
  for (int i = 0; i < n; i++) CHECK_EQUAL(a[i], i - 511.5);
}
