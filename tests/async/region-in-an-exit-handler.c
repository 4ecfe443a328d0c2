#include "check.h"

static int sum_to(int n) {
  int sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i <= n; i++) sum += i;
  return sum;
}

static void last(void) { printf("%d\n", sum_to(100)); }

int main(void) {
  atexit(last);
  printf("%d\n", sum_to(10)); //~ stdout: 55 //~ stdout: 5050
}
