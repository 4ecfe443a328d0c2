//~ flags: -mp
//~ devices: multicore emulator
#include "check.h"
#include <omp.h>

int main(void) {
  int sums[3] = {0};
#pragma omp parallel num_threads(3)
  {
    int thread = omp_get_thread_num(), sum = 0;
#pragma acc parallel loop reduction(+: sum)
    for (int i = 0; i < 100; i++) sum += thread + 1;
    sums[thread] = sum;
  }
  CHECK(sums[0] == 100 && sums[1] == 200 && sums[2] == 300);
}
