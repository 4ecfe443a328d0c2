/* A gang's second vector loop sees all that its first one wrote. */
#include "check.h"

enum { ROWS = 9, N = 200 };

int main(void) {
  static int out[ROWS][N];
  int scratch[N];
#pragma acc parallel loop gang private(scratch) copyout(out)
  for (int row = 0; row < ROWS; row++) {
#pragma acc loop vector
    for (int i = 0; i < N; i++) scratch[i] = row * i;
#pragma acc loop vector
    for (int i = 0; i < N; i++) out[row][i] = scratch[N - 1 - i];
  }
  for (int row = 0; row < ROWS; row++)
    for (int i = 0; i < N; i++) CHECK_EQUAL(out[row][i], row * (N - 1 - i));
}
