#include "check.h"
#include <omp.h>

int main(void) {
  double start = omp_get_wtime();
  int sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i < 10; i++) sum += i;
  CHECK(sum == 45 && start > 0 && omp_get_wtime() >= start);
}
