#include "check.h"

int main(void) {
  static double a[40][60], sums[40];
  int i, j;
  double t, sum, total = 0, most = 0;
#pragma acc kernels
  for (i = 0; i < 40; i++) { //~ no-info: sequential //~ info: gang
    sum = 0;
    for (j = 0; j < 60; j++) {
      t = i + j;
      a[i][j] = t * t;
      sum += t;
    }
    sums[i] = sum;
    total += sum;
    most = fmax(most, sum);
  }
  for (i = 0; i < 40; i++) CHECK(sums[i] == 60 * i + 1770 && a[i][59] == (i + 59) * (i + 59));
  CHECK(total == 60 * 780 + 40 * 1770 && most == sums[39]);
}
