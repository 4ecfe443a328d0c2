//~ flags: -mp=gpu
#include "check.h"
#include <omp.h>

enum { n = 1000 };

static void nowait_is_ordered_with_tasks(void) {
  static int a[n];
  int seen = 0, weights[2] = {3, 4};
#pragma omp target teams loop nowait depend(out: a) firstprivate(weights) map(from: a)
  for (int i = 0; i < n; i++) a[i] = weights[i % 2];
  weights[0] = weights[1] = 0;
#pragma omp task depend(inout: a) shared(seen)
  seen = a[n - 1]++;
#pragma omp target teams loop nowait depend(inout: a)
  for (int i = 0; i < n; i++) a[i] *= 2;
#pragma omp taskwait
  CHECK(seen == 4 && a[0] == 6 && a[n - 1] == 10);

#pragma omp parallel num_threads(4)
  {
    int first = omp_get_thread_num() * n / 4;
#pragma omp target nowait map(from: a[first:n / 4])
    for (int i = first; i < first + n / 4; i++) a[i] = i;
  }
  for (int i = 0; i < n; i++) CHECK(a[i] == i);
}

static void copies_wait_for_their_objects(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int from[6] = {1, 2, 3, 4, 5, 6}, to[6] = {0};
  int *between = omp_target_alloc(sizeof from, device);
  omp_depend_t object;
#pragma omp depobj(object) depend(inout: between[0])
  CHECK(!omp_target_memcpy_async(between, from, sizeof from, 0, 0, device, host, 1, &object));
  size_t volume[] = {2, 2}, offsets[] = {0, 1}, extents[] = {2, 3};
  CHECK(!omp_target_memcpy_rect_async(to, between, sizeof(int), 2, volume, offsets, offsets, extents,
                                      extents, host, device, 1, &object));
#pragma omp taskwait
#pragma omp depobj(object) destroy
  CHECK(to[0] == 0 && to[1] == 2 && to[3] == 0 && to[5] == 6);
  omp_target_free(between, device);
}

static void defaults(void) {
  int a[n], scratch[2] = {5, 6}, result = 0, t = 7, i;
#pragma omp target defaultmap(firstprivate) map(from: result)
  result = ++scratch[0] + t++;
  CHECK(result == 13 && scratch[0] == 5 && t == 7);
#pragma omp target defaultmap(to: aggregate) map(from: result)
  result = ++scratch[1];
  CHECK(result == 7 && scratch[1] == (omp_get_num_devices() ? 6 : 7));
#pragma omp target teams distribute default(private) shared(a)
  for (i = 0; i < n; i++) {
    scratch[0] = t = i;
    a[i] = scratch[0] + t;
  }
  CHECK(a[n - 1] == 2 * (n - 1) && scratch[0] == 5 && t == 7);
#pragma omp target teams default(firstprivate) map(result) shared(result) num_teams(1)
  result = ++scratch[0];
  CHECK(result == 6 && scratch[0] == 5);
}

int main(void) {
  nowait_is_ordered_with_tasks();
  copies_wait_for_their_objects();
  defaults();
}
