#include "check.h"

int main(int argc, char **argv) {
  (void)argv;
  double sum = 3, most = -4;
#pragma acc parallel loop reduction(+: sum) reduction(max: most)
  for (int i = 1; i < argc; i++) sum += i, most = fmax(most, i);
  CHECK(sum == 3 && most == -4);
}
