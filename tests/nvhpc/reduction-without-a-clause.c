#include "check.h"

int main(void) {
  double *a = ramp(5000), sum = 0, most = 0;
#pragma acc parallel loop copyin(a[0:5000])
  for (int i = 0; i < 5000; i++) { //~ info: reduction ... sum //~ info: reduction ... most
    sum += a[i];
    most = fmax(most, a[i]);
  }
  CHECK(sum == 4999 * 2500 && most == 4999);
}
