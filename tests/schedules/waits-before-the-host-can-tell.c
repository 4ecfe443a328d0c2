//~ devices: emulator nvidia
/* The wait for the faulting region is put off, but not past the program's next call. */
#include <unistd.h>

static int data[64];

static void step(long far) {
#pragma acc parallel loop present(data) //~ fails: faulted
  for (int i = 0; i < 64; i++) data[i + far] += 1;
}

int main(int argc, char **argv) {
  (void)argv;
#pragma acc enter data copyin(data)
  for (int round = 0; round < 10; round++) step(round == 7 ? -(1L << 44) * argc : 0);
  _exit(0);
}
