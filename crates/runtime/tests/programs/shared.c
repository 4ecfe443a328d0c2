/* As a library, maps data and tells whether it is present. As a program, loads two such libraries
 * privately, and checks that all who use OpenACC see one present table. */
#include <assert.h>
#include <dlfcn.h>
#include <openacc.h>

struct api {
  void (*map)(int *);
  int (*is_present)(int *);
};

#ifdef LIBRARY
static void map(int *data) { acc_copyin(data, sizeof *data); }
static int is_present(int *data) { return acc_is_present(data, sizeof *data); }
struct api api = {map, is_present};
#else
int main(int argc, char **argv) {
  static int data;
  assert(argc == 3);
  void *first = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  void *second = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
  assert(first && second);
  struct api *mapper = dlsym(first, "api"), *asker = dlsym(second, "api");
  assert(!asker->is_present(&data));
  mapper->map(&data);
  dlclose(first);
  assert(asker->is_present(&data));
#ifdef USES_OPENACC
  assert(acc_is_present(&data, sizeof data));
#endif
}
#endif
