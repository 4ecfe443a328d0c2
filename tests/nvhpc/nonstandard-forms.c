//~ flags: -w
#include "check.h"

int main(int argc, char **argv) {
  (void)argv;
  static int a[20][30];
  int left = 0, size = 3 + argc;
#pragma acc parallel loop reduction(-: left)
  for (int i = 0; i < 100; i++) left -= i;
#pragma acc parallel loop tile(size, size)
  for (int i = 0; i < 20; i++)
    for (int j = 0; j < 30; j++) a[i][j] += 1;
#pragma acc parallel loop gang(4) vector(32)
  for (int i = 0; i < 20; i++) a[i][0] += 1;
  CHECK(left == -4950 && a[19][0] == 2 && a[19][29] == 1);
}
