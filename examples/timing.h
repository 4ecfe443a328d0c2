/* What the examples share: a clock, the problem's size, and the closing comparison. */
#include <openacc.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static inline double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

/* The argument `small` gives a run that is over at once. */
static inline int is_small(int argc, char **argv) { return argc > 1 && !strcmp(argv[1], "small"); }

static inline void compare_times(double serial, double parallel) {
  acc_device_t type = acc_get_device_type();
  const char *name = acc_get_property_string(acc_get_device_num(type), type, acc_property_name);
  printf("serial   %8.3f s\n", serial);
  printf("OpenACC  %8.3f s on %s, %.1f times as fast\n", parallel, name, serial / parallel);
}
