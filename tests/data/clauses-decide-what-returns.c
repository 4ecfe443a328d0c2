#include "check.h"
#include <openacc.h>

int main(void) {
  int n = 50;
  double *a = ramp(n), *scratch = ramp(n), *sums = ramp(n);
  /* A region writes what it only copied in; nothing comes back from a device's own memory. */
#pragma acc parallel loop copyin(a[0:n])
  for (int i = 0; i < n; i++) a[i] = -1;
  acc_device_t device = acc_get_device_type();
  CHECK_EQUAL(a[7], device == acc_device_multicore || device == acc_device_host ? -1 : 7);

  /* The first thing that a region declares is its own, and needs no clause. */
#pragma acc serial default(none) firstprivate(n) private(scratch[0:n]) copy(sums[0:n])
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) scratch[j] = i + j;
    sums[i] = scratch[0] + scratch[n - 1];
  }
  CHECK(sums[3] == 5 + n && scratch[3] == 3);
}
