//~ devices: emulator nvidia
//~ no-kernels
#include "check.h"
#include <sys/mman.h>

int main(void) {
  long bytes = 1L << 45;
  char *huge = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(huge != MAP_FAILED);
#pragma acc enter data create(huge[0:bytes]) //~ fails: huge ... memory
}
