//~ devices: emulator nvidia
#include "check.h"
#include <openacc.h>

int main(void) {
  size_t bytes = 100 * sizeof(double);
  double *a = ramp(100), *b = ramp(100), *raw = acc_malloc(bytes), *copy = acc_malloc(bytes);
  acc_memcpy_to_device(raw, a, bytes);
  acc_map_data(a, raw, bytes);
  CHECK(acc_deviceptr(a + 3) == raw + 3 && acc_hostptr(raw + 3) == a + 3);
#pragma acc parallel loop present(a[0:100])
  for (int i = 0; i < 100; i++) a[i] *= 3;
  acc_update_self(a, bytes / 2);
  CHECK(a[49] == 147 && a[50] == 50);
  acc_unmap_data(a);
  CHECK(!acc_deviceptr(a));

  acc_memcpy_device(copy, raw, bytes);
  acc_memcpy_from_device_async(b, copy, bytes, 1);
  acc_wait(1);
  for (int i = 0; i < 100; i++) CHECK_EQUAL(b[i], 3 * i);
  acc_free(raw), acc_free(copy);

  CHECK(acc_create(a, bytes) == acc_copyin(a, bytes));
  acc_update_device(a, bytes);
  a[1] = -1;
  acc_copyout_finalize(a, bytes);
  CHECK(a[1] == 3 && !acc_is_present(a, bytes));
}
