#include "check.h"
#include <openacc.h>

int main(void) {
  int n = 2000;
  double *a = ramp(n), *b = ramp(n), *c = ramp(n);
#pragma acc enter data copyin(a[0:n]) async(1)
#pragma acc enter data copyin(b[0:n]) create(c[0:n]) async(2)
  for (int repeat = 1; repeat <= 3; repeat++) {
    /* `repeat` is read when the work is queued. */
#pragma acc parallel loop present(a[0:n]) async(1)
    for (int i = 0; i < n; i++) a[i] = 2 * a[i] + repeat;
#pragma acc kernels present(b[0:n]) async(2)
    for (int i = 0; i < n; i++) b[i] += 1;
  }
#pragma acc wait(1) async(3)
#pragma acc parallel loop present(a[0:n], b[0:n], c[0:n]) wait(queues: 2) async(3)
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
#pragma acc update self(c[0:n]) async(3)
#pragma acc wait(3)
  CHECK(acc_async_test(3));
  for (int i = 0; i < n; i++) CHECK_EQUAL(c[i], 9 * i + 14);
#pragma acc exit data copyout(a[0:n]) delete(b[0:n], c[0:n]) async
  acc_wait_all();
  CHECK(acc_async_test_all() && a[1] == 19);
}
