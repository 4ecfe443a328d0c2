#include "check.h"

int main(int argc, char **argv) {
  (void)argv;
  int count = 0, gangs = 4 + argc;
#pragma acc parallel num_gangs(gangs) reduction(+: count)
  count += 1;
  CHECK_EQUAL(count, 5);
}
