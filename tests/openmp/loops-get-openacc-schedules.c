// The combined form, the split form and `loop` all fill the device, with or without `simd`.
//~ flags: -mp=gpu
#include "check.h"

enum { ROWS = 70, COLUMNS = 300, N = ROWS * COLUMNS };

int main(void) {
  double *a = ramp(N), *b = ramp(N), sums[ROWS], total = 0;
  int counts[4] = {0}, last = -1, i;
#pragma omp target data map(to: a[0:N]) map(tofrom: b[0:N]) //~ info: copyin(a[0:N])
  {
#pragma omp target teams distribute parallel for simd collapse(2)
    for (int row = 0; row < ROWS; row++)
      for (int column = 0; column < COLUMNS; column++) b[row * COLUMNS + column] += 1;

#pragma omp target map(from: sums)
#pragma omp teams num_teams(16) thread_limit(64)
#pragma omp distribute
    for (int row = 0; row < ROWS; row++) { //~ info: gang
      double sum = 0;
#pragma omp parallel for reduction(+: sum)
      for (int column = 0; column < COLUMNS; column++) sum += a[row * COLUMNS + column]; //~ info: vector ... reduction(+:sum)
      sums[row] = sum;
    }

#pragma omp target teams distribute parallel for map(sums)
    for (int row = 0; row < ROWS; row++) {
      double sum = 0;
#pragma omp assume no_openmp_routines
#pragma omp simd reduction(+: sum)
      for (int column = 0; column < COLUMNS; column++) sum += a[row * COLUMNS + column];
      sums[row] = (sums[row] + sum) / 2;
    }

#pragma omp target teams loop reduction(+: total, counts[0:4])
    for (int k = 0; k < N; k++) { //~ info: gang, vector
      total += b[k];
      counts[k % 4]++;
    }

#pragma omp target parallel for lastprivate(last, i)
    for (i = 0; i < N; i++) last = (int)a[i];

#pragma omp target
    {
      int k;
#pragma omp simd
      for (k = 0; k < N - 5; k++) b[k] += 1;
      for (; k < N; k++) b[k] += 2;
    }
  }
  CHECK(b[0] == 2 && b[N - 1] == N + 2);
  CHECK_EQUAL(sums[1], COLUMNS * (3.0 * COLUMNS - 1) / 2);
  CHECK_EQUAL(total, N * (N + 1.0) / 2);
  CHECK_EQUAL(counts[3], N / 4);
  CHECK_EQUAL(last, N - 1);
  CHECK_EQUAL(i, N);
}
