#include "check.h"
#include <openacc.h>

static void twice(int n, double *on_device) {
#pragma acc parallel loop deviceptr(on_device)
  for (int i = 0; i < n; i++) on_device[i] *= 2;
}

int main(void) {
  double *a = ramp(100), *absent = ramp(1), *seen, *seen_absent;
#pragma acc data copy(a[0:100])
  {
#pragma acc host_data use_device(a)
    twice(100, seen = a);
#pragma acc host_data use_device(absent) if_present
    seen_absent = absent;
    CHECK(seen == acc_deviceptr(a) && seen_absent == absent);
  }
  for (int i = 0; i < 100; i++) CHECK_EQUAL(a[i], 2 * i);
}
