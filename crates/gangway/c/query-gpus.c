/* Prints what NVIDIA's driver knows of its cards, as KEY=VALUE lines; a `name` starts each card.
   It is a process of its own so that a broken driver cannot take `gangway` down. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *driver;

static void fail(const char *cause, const char *detail) {
  printf("fault=%s\ndetail=%s\n", cause, detail);
  exit(0);
}

static void *find(const char *name) {
  void *function = dlsym(driver, name);
  if (!function) fail("old", name);
  return function;
}

static void check(int status) {
  enum { NO_DEVICE = 100, DRIVER_MISMATCH = 803 };
  if (!status) return;
  const char *text = NULL;
  ((int (*)(int, const char **))find("cuGetErrorString"))(status, &text);
  fail(status == NO_DEVICE ? "no-device" : status == DRIVER_MISMATCH ? "mismatch" : "other",
       text ? text : "an unknown error");
}

#define CALL(name, parameters, ...) check(((int(*) parameters)find(#name))(__VA_ARGS__))

/* The numbers are those of CUdevice_attribute. */
static const struct {
  const char *key;
  int number;
} attributes[] = {
    {"threads_per_block", 1}, {"grid_x", 5},           {"grid_y", 6},
    {"grid_z", 7},            {"shared_memory", 8},    {"warp", 10},
    {"registers", 12},        {"multiprocessors", 16}, {"major", 75},
    {"minor", 76},
};

int main(void) {
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) fail("absent", dlerror());
  int version, count;
  CALL(cuInit, (unsigned), 0);
  CALL(cuDriverGetVersion, (int *), &version);
  printf("cuda=%d.%d\n", version / 1000, version % 1000 / 10);
  CALL(cuDeviceGetCount, (int *), &count);
  for (int ordinal = 0; ordinal < count; ordinal++) {
    int device, value;
    char name[256] = "";
    size_t memory;
    CALL(cuDeviceGet, (int *, int), &device, ordinal);
    CALL(cuDeviceGetName, (char *, int, int), name, sizeof name - 1, device);
    CALL(cuDeviceTotalMem_v2, (size_t *, int), &memory, device);
    printf("name=%s\nmemory=%zu\n", name, memory);
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
      CALL(cuDeviceGetAttribute, (int *, int, int), &value, attributes[i].number, device);
      printf("%s=%d\n", attributes[i].key, value);
    }
  }
  return 0;
}
