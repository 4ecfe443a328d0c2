//~ devices: emulator nvidia
#include <assert.h>

int main(void) {
#pragma acc parallel loop //~ fails: faulted
  for (int i = 0; i < 100; i++) assert(i != 42);
}
