//~ flags: -mp=gpu
//~ devices: emulator nvidia
#include "check.h"
#include <omp.h>
#include <openacc.h>

#pragma omp declare target
int calls = 40, table[3] = {1, 2, 3};
#pragma omp end declare target

static void scalars(void) {
  int outer = 1, plain = 1, mapped = 1;
#pragma omp target data map(tofrom: outer)
#pragma omp target
  outer = plain = 2, calls += table[1];
#pragma omp target defaultmap(tofrom: scalar)
  mapped = 2;
  CHECK(outer == 1 && plain == 1 && mapped == 2 && calls == 40);
#pragma omp target update from(calls)
  CHECK_EQUAL(calls, 42);
}

static void counts(int device) {
  double *a = ramp(8), *inside = a + 4;
#pragma omp target update to(a[0:8])
#pragma omp target enter data map(to: a[0:8])
#pragma omp target enter data map(alloc: a[0:8])
  CHECK(acc_is_present(a, 8 * sizeof *a));
  a[4] = 10;
#pragma omp target map(inside[:0])
  inside[1] = inside[0];
#pragma omp target map(always, tofrom: a[4:1])
  a[4] += a[5];
  CHECK(a[4] == 14 && a[5] == 5);
#pragma omp target exit data map(always, from: a[0:8])
  CHECK(a[5] == 4 && omp_target_is_present(a, device));
#pragma omp target data map(alloc: a[0:8])
  {
#pragma omp target exit data map(delete: a[0:8])
    CHECK(!omp_target_is_present(a, device));
  }
  int stride = 3;
#pragma omp target data map(to: a[0:8])
  {
    for (int i = 0; i < 8; i++) a[i] = -1;
#pragma omp target update from(a[1:3:stride])
  }
  CHECK(a[0] == -1 && a[1] == 1 && a[3] == -1 && a[4] == 14 && a[7] == 7);
  double *copies[2] = {0};
#pragma omp target
  copies[1] = a;
  CHECK(copies[1] == a);
}

static void routines(int device) {
  int host = omp_get_initial_device(), where = -1, is_host = -1, grid[2][3] = {{0}};
  int *memory = omp_target_alloc(4 * sizeof(int), device);
#pragma omp target is_device_ptr(memory) device(device) map(from: where, is_host)
  {
    for (int i = 0; i < 4; i++) memory[i] = i + 1;
    where = omp_get_device_num();
    is_host = omp_is_initial_device();
  }
  CHECK(where == device && !is_host);
  size_t volume[] = {2, 2}, corner[] = {0, 1}, origin[] = {0, 0}, extents[] = {2, 3};
  CHECK(!omp_target_memcpy_rect(grid, memory, sizeof(int), 2, volume, corner, origin, extents,
                                volume, host, device));
  CHECK(grid[0][1] == 1 && grid[1][0] == 0 && grid[1][2] == 4);
  CHECK(!omp_target_associate_ptr(grid, memory, 4 * sizeof(int), 0, device));
  CHECK(omp_get_mapped_ptr(grid, device) == memory);
  CHECK(!omp_target_disassociate_ptr(grid, device));
  omp_target_free(memory, device);
#pragma omp target if(target: device < 0) map(from: where, is_host)
  where = omp_get_device_num(), is_host = omp_is_initial_device();
  CHECK(where == host && is_host);
}

int main(void) {
  scalars();
  counts(omp_get_default_device());
  routines(omp_get_num_devices() - 1);
  double *absent = ramp(4);
#pragma omp target map(present, to: absent[0:4]) //~ fails: 'absent[0:4]' is not present
  absent[0] = 1;
}
