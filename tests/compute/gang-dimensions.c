#include "check.h"

int main(void) {
  static int a[11][13][40];
#pragma acc parallel num_gangs(3, 2) copy(a)
  {
#pragma acc loop gang(dim: 2)
    for (int i = 0; i < 11; i++)
#pragma acc loop gang(dim: 1)
      for (int j = 0; j < 13; j++)
#pragma acc loop vector
        for (int k = 0; k < 40; k++) a[i][j][k] += 1;
  }
#pragma acc parallel loop gang(static: 2) copy(a)
  for (int i = 0; i < 11; i++) a[i][0][0] += 1;
  for (int i = 0; i < 11; i++)
    for (int j = 0; j < 13; j++)
      for (int k = 0; k < 40; k++) CHECK_EQUAL(a[i][j][k], j || k ? 1 : 2);
}
