#include "check.h"
#include <openacc.h>

int main(void) {
  double *a = ramp(1000);
#pragma acc set default_async(5)
  CHECK_EQUAL(acc_get_default_async(), 5);
#pragma acc parallel loop copy(a[0:1000]) async
  for (int i = 0; i < 1000; i++) a[i] += 1;
  while (!acc_async_test(5)) continue;
  CHECK_EQUAL(a[999], 1000);

#pragma acc parallel loop copy(a[0:1000]) async(7)
  for (int i = 0; i < 1000; i++) a[i] += 1;
  int queues[] = {acc_async_sync, 7};
  CHECK_EQUAL(acc_wait_any(2, queues), 1);
  CHECK_EQUAL(a[999], 1001);
}
