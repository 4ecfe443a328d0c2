#include "check.h"

int main(void) {
  static long prefix[400], grid[30][50];
#pragma acc kernels
  for (int i = 1; i < 400; i++) prefix[i] = prefix[i - 1] + i; //~ info: sequential ... prefix
  CHECK_EQUAL(prefix[399], 399 * 200);

#pragma acc kernels
  for (int i = 1; i < 30; i++)   //~ info: sequential ... grid
    for (int j = 0; j < 50; j++) //~ no-info: sequential
      grid[i][j] = grid[i - 1][j] + j;
  for (int j = 0; j < 50; j++) CHECK_EQUAL(grid[29][j], 29 * j);

#pragma acc parallel loop auto
  for (int i = 0; i < 399; i++) prefix[i] = prefix[i + 1]; //~ info: sequential ... prefix
  for (int i = 0; i < 399; i++) CHECK_EQUAL(prefix[i], (i + 1) * (i + 2) / 2);
}
