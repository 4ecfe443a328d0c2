//~ flags: -pthread
#include "check.h"
#include <openacc.h>
#include <pthread.h>

enum { THREADS = 8, N = 500 };
static double *shared, *own[THREADS];

static void *work(void *argument) {
  long thread = (long)argument;
  double *a = own[thread], *b = shared;
  for (int round = 1; round <= 25; round++) {
    double sum = 0;
#pragma acc enter data copyin(a[0:N]) async(thread)
#pragma acc parallel loop present(a[0:N]) copyin(b[0:N]) reduction(+: sum) wait(thread)
    for (int i = 0; i < N; i++) sum += a[i] += b[i];
#pragma acc exit data copyout(a[0:N])
    CHECK_EQUAL(sum, (round + 1) * N * (N - 1) / 2);
    CHECK_EQUAL(a[7], 7 * (round + 1));
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  shared = ramp(N);
  for (long t = 0; t < THREADS; t++) {
    own[t] = ramp(N);
    CHECK(!pthread_create(&threads[t], NULL, work, (void *)t));
  }
  for (int t = 0; t < THREADS; t++) CHECK(!pthread_join(threads[t], NULL));
  if (acc_get_property(0, acc_get_device_type(), acc_property_shared_memory_support)) return 0;
  CHECK(!acc_is_present(shared, 1));
  for (int t = 0; t < THREADS; t++) CHECK(!acc_is_present(own[t], 1));
}
