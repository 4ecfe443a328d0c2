/* Valid as C89 and as C++98. Runs on the emulator. */
#include <accel.h>
#include <assert.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double a[2] = {1, 2};

static void copy_out_at_exit(void) {
  acc_copyout(a, sizeof a);
  assert(a[1] == 2 && !acc_is_present(a, sizeof a));
}

int main(void) {
  double start = omp_get_wtime();
  acc_device_t type = acc_get_device_type();
  atexit(copy_out_at_exit);

  assert(type == acc_device_emulator && acc_get_num_devices(acc_device_not_host) == 2);
  assert(acc_get_num_devices(acc_device_radeon) == 0 && acc_get_device_num(acc_device_current) == 0);
  assert(acc_on_device(acc_device_host) && !acc_on_device(acc_device_not_host));
  assert(strcmp(acc_get_property_string(1, type, acc_property_name), "emulator") == 0);
  assert(acc_get_property(0, type, acc_property_memory) > 0);
  assert(acc_get_property(0, acc_device_host, acc_property_shared_memory_support) == 1);
  assert(acc_get_cuda_stream(1) != NULL && acc_get_cuda_stream(1) != acc_get_cuda_stream(2));

  acc_set_default_async(5);
  acc_set_default_async(acc_async_default);
  assert(acc_get_default_async() == 0);

  assert(acc_hostptr(acc_pcopyin(a, sizeof a)) == a);
  a[1] = 0;
  assert(start > 0 && omp_get_wtime() >= start && omp_get_num_procs() >= omp_get_num_threads());
  return 0;
}
