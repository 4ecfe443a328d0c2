/* A small program for the scripts that test the commands. */
#include <stdio.h>

int main(void) {
  int sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i < 100; i++) sum += i;
  printf("%d\n", sum);
}
