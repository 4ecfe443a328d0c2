/* The plugin finds the program's data present, also after it has been closed and opened again. */
#include "check.h"
#include <dlfcn.h>

int main(void) {
  double *a = ramp(100);
#pragma acc data copy(a[0:100])
  for (int round = 0; round < 2; round++) {
    void *plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_LOCAL);
    CHECK(plugin);
    void (*twice)(int, double *) = dlsym(plugin, "twice");
    twice(100, a);
    CHECK(!dlclose(plugin));
  }
  for (int i = 0; i < 100; i++) CHECK_EQUAL(a[i], 4 * i);
}
