/* Each kind of finding, for C and C++ and for both models: one of -acc and -mp picks the directives.
   The comments are as in openacc.c. With FIXED it has no mistake. An argument picks one that stops it. */
#include <stdlib.h>
#include <string.h>
#ifdef _OPENACC
#include <openacc.h>
#define ALLOCATE(bytes) acc_malloc(bytes)
#define FREE(memory) acc_free(memory)
#else
#include <omp.h>
#define ALLOCATE(bytes) omp_target_alloc(bytes, 0)
#define FREE(memory) omp_target_free(memory, 0)
#endif
#ifdef FIXED
#define OR(wrong, right) right
#else
#define OR(wrong, right) wrong
#endif

enum { N = 50 };
static volatile double sink;

static double *ramp(void) {
  double *a = (double *)malloc(N * sizeof *a); // noted: the host's memory is allocated
  for (int i = 0; i < N; i++) a[i] = i;
  return a;
}

static void old_values(double *a) {
#pragma acc data copyin(a[0:N])
#pragma omp target data map(to: a[0:N])
  {
    a[4] = -1; // noted: the host wrote it
#pragma acc update device(a[4:1]) if(OR(0, 1))
#pragma omp target update to(a[4:1]) if(OR(0, 1))
#pragma acc parallel loop
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) a[i] += 1; // finds: device reads 'a[4]', which only the host
#pragma acc update self(a[0:OR(7, 8)])
#pragma omp target update from(a[0:OR(7, 8)])
    sink = a[7]; // finds: host reads 'a[7]', which only the device
  }
}

static void update_goes_the_wrong_way(double *a) {
#pragma acc data copy(a[0:N])
#pragma omp target data map(a[0:N])
  {
#pragma acc parallel loop
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) a[i] = -1; // noted: the device wrote it
#pragma acc update device(a[0:N]) if(OR(1, 0))
#pragma omp target update to(a[0:N]) if(OR(1, 0))
  }
  sink = a[2]; // finds: 'a[2]', whose new value an older one from the host
}

static void unset_and_outside(double *a, double *b) {
#pragma acc parallel loop copyout(a[0:N], b[0:OR(N - 1, N)])
#pragma omp target teams distribute parallel for map(from: a[0:N], b[0:OR(N - 1, N)])
  for (int i = 0; i < N; i++) {
    a[i] = OR(a[i], 0) + 1; // finds: reads 'a[0]' before anything has written it
    b[i] = 1; // finds: writes 'b[49]', which is out of bounds
  }
#pragma acc data copyin(a[1:OR(N, N - 1)]) // acc finds: past the 400 bytes that the host has
#pragma omp target data map(to: a[1:OR(N, N - 1)]) // omp finds: past the 400 bytes that the host has
  {}
}

static void clear(double *raw, int count) {
#pragma acc parallel loop deviceptr(raw)
#pragma omp target teams distribute parallel for is_device_ptr(raw)
  for (int i = 0; i < count; i++) raw[i] = 0; // finds: writes 'raw[0]' after it was freed
}

static void allocation(void) {
  double *raw = (double *)ALLOCATE(N * sizeof *raw);
#pragma acc parallel loop deviceptr(raw)
#pragma omp target teams distribute parallel for is_device_ptr(raw)
  for (int i = 0; i < OR(N + 1, N); i++) raw[i] = i; // finds: writes 'raw[50]', which is out of bounds
  FREE(raw);
  clear(raw, OR(N, 0));
}

static void unmapped_and_freed(double *a) {
  double *own;
#pragma acc data copyin(a[0:N])
#pragma omp target data map(to: a[0:N])
#pragma acc host_data use_device(a)
#pragma omp target data use_device_ptr(a)
  own = a;
#pragma acc parallel loop deviceptr(own)
#pragma omp target teams distribute parallel for is_device_ptr(own)
  for (int i = 0; i < OR(N, 0); i++) own[i] = 0; // finds: writes 'own[0]' after it was unmapped
#pragma acc enter data copyin(a[0:N])
#pragma omp target enter data map(to: a[0:N])
  OR(free(a), ); // noted: it is freed
#pragma acc exit data copyout(a[0:N]) // acc finds: after the host freed it
#pragma omp target exit data map(from: a[0:N]) // omp finds: after the host freed it
}

static void queues(double *a, double *b) {
#pragma acc data copy(a[0:N], b[0:N])
#pragma omp target data map(a[0:N], b[0:N])
  {
#pragma acc parallel loop async(1)
#pragma omp target teams distribute parallel for nowait depend(out: a[0])
    for (int i = 0; i < N; i++) a[i] = -i;
#pragma acc parallel loop async(2) wait(OR(3, 1))
#pragma omp target teams distribute parallel for nowait depend(in: a[OR(1, 0)]) depend(out: b[0])
    for (int i = 0; i < N; i++) b[i] = a[i]; // finds: may still be writing it
#pragma acc update self(b[0:N]) async(2)
#pragma omp target update from(b[0:N]) nowait depend(inout: b[0])
#pragma acc wait(OR(1, 2))
#pragma omp taskwait depend(in: b[OR(1, 0)])
    sink = b[6]; // finds: host reads 'b[6]' while
#pragma acc wait
#pragma omp taskwait
  }
}

static void races(double *a, double *b) {
  double sum = 0, work[20];
  int bins[4] = {0};
#ifdef FIXED
#pragma acc parallel loop copy(a[0:N], b[0:N]) reduction(+: sum) private(work)
#pragma omp target teams distribute parallel for map(a[0:N], b[0:N]) reduction(+: sum) private(work)
#else
#pragma acc parallel loop copy(a[0:N], b[0:N])
#pragma omp target teams distribute parallel for map(a[0:N], b[0:N], sum)
#endif
  for (int i = 1; i < N; i++) {
    sum += i; // finds: race: this iteration reads 'sum'
    for (int k = 0; k < 20; k++) work[k] = i + k; // finds: race: this iteration writes 'work[0]'
    b[i] = work[i % 20];
#ifdef FIXED
#pragma acc atomic
#pragma omp atomic
#endif
    bins[i % 4]++; // finds: race: this iteration reads 'bins[1]'
    a[i] = a[OR(i - 1, i)] + 2; // finds: race: this iteration reads 'a[1]', which another writes
  }
  sink = sum + bins[0];
}

static void absent(double *a, int mapped) {
#pragma acc data copyin(a[0:mapped]) if(mapped)
#pragma omp target data map(to: a[0:mapped]) if(mapped)
#pragma acc parallel loop present(a[0:N]) // acc stops
#pragma omp target teams distribute parallel for map(present, to: a[0:N]) // omp stops
  for (int i = 0; i < N; i++) a[i] = 0;
}

int main(int count, char **words) {
  if (count > 1) absent(ramp(), strcmp(words[1], "partly") == 0 ? N / 2 : 0);
  old_values(ramp());
  update_goes_the_wrong_way(ramp());
  unset_and_outside(ramp(), ramp());
  allocation();
  queues(ramp(), ramp());
  races(ramp(), ramp());
  unmapped_and_freed(ramp());
}
