// Members that one directive maps keep their distances on the device.
//~ flags: -mp=gpu
#include "check.h"

enum { N = 500 };

#pragma omp declare target
typedef struct {
  double in[N];
  char unused[100];
  double *heap, out[N];
  int count;
} Work;
static const int offset = 1;
#pragma omp end declare target

int main(void) {
  static Work work;
  Work *pointer = &work;
  work.heap = ramp(N);
  work.count = N;
  for (int i = 0; i < N; i++) work.in[i] = 2 * i;

#pragma omp target teams distribute parallel for map(to: work.in, work.heap[0:N], work.count) \
    map(from: work.out[0:N])
  for (int i = 0; i < work.count; i++) work.out[i] = work.in[i] + work.heap[i] + offset;
  for (int i = 0; i < N; i++) CHECK_EQUAL(work.out[i], 3 * i + 1);

#pragma omp target enter data map(to: pointer->out[0:N]) map(alloc: pointer->in[0:N])
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++) pointer->in[i] = -pointer->out[i];
#pragma omp target exit data map(release: pointer->out[0:N]) map(from: pointer->in[0:N])
  for (int i = 0; i < N; i++) CHECK_EQUAL(work.in[i], -3 * i - 1);
}
