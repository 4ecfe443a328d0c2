#include "check.h"

int main(void) {
  static int rows[20];
  long total = 0;
#pragma acc parallel loop gang num_workers(3) reduction(+: total) copyout(rows)
  for (int i = 0; i < 20; i++) {
    int row = 1;
#pragma acc loop worker reduction(+: row)
    for (int j = 0; j < 10; j++) {
      int cell = i;
#pragma acc loop vector reduction(+: cell)
      for (int k = 0; k < 50 + j; k++) cell += 2;
      row += cell;
    }
    rows[i] = row;
    total += row;
  }
  for (int i = 0; i < 20; i++) CHECK_EQUAL(rows[i], 1091 + 10 * i);
  CHECK_EQUAL(total, 20 * 1091 + 1900);
}
