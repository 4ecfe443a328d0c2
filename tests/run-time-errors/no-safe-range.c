//~ devices: emulator nvidia
#include "check.h"

static void gather(int n, double *out, const double *table, const int *index) {
#pragma acc parallel loop //~ fails: table ... copy
  for (int i = 0; i < n; i++) out[i] = table[index[i]];
}

int main(void) {
  const int index[] = {3, 1, 2};
  gather(3, ramp(3), ramp(4), index);
}
