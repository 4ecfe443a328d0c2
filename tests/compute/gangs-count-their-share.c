/* With a number of gangs, each runs the region, and a gang loop's iterations run once in all. */
#include "check.h"

int main(void) {
  int sum = 0, flat[100] = {0};
#pragma acc parallel num_gangs(7) reduction(+: sum) copy(flat)
  {
    sum += 1;
#pragma acc loop gang reduction(+: sum)
    for (int i = 0; i < 100; i++) sum += 2;
#pragma acc loop gang
    for (int i = 0, j = 99; i < 100; i++, j--) flat[j] += i;
  }
  CHECK_EQUAL(sum, 207);
  for (int j = 0; j < 100; j++) CHECK_EQUAL(flat[j], 99 - j);
}
