//~ devices: nvidia
#include "check.h"
#include <dlfcn.h>
#include <openacc.h>

int main(void) {
  static unsigned a[1000];
#pragma acc data copyout(a)
  {
    /* The driver's own call, between two pieces of our work on one stream. */
    void *stream = acc_get_cuda_stream(1), *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(stream && driver && stream != acc_get_cuda_stream(2));
    int (*fill)(void *, unsigned, size_t, void *) = dlsym(driver, "cuMemsetD32Async");
#pragma acc host_data use_device(a)
    CHECK_EQUAL(fill(a, 5, 1000, stream), 0);
#pragma acc parallel loop async(1)
    for (int i = 0; i < 1000; i++) a[i] += i;
#pragma acc wait(1)
  }
  for (int i = 0; i < 1000; i++) CHECK_EQUAL(a[i], 5 + i);
}
