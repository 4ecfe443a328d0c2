#include "check.h"

static double weights[4] = {1, 2, 3, 4}, scale;
static double *heap;
static int linked[4] = {10, 20, 30, 40};
#pragma acc declare copyin(weights) create(scale, heap) link(linked)

#pragma acc routine seq
static double weigh(int i) { return scale * weights[i % 4] + heap[i] + linked[i % 4]; }

static void fill(int n, double *out) {
#pragma acc declare copyout(out[0:n])
#pragma acc parallel loop present(out[0:n])
  for (int i = 0; i < n; i++) out[i] = weigh(i);
}

int main(void) {
  double out[100];
  scale = 3, heap = ramp(100);
#pragma acc update device(scale)
#pragma acc data copyin(heap[0:100], linked)
  fill(100, out);
  for (int i = 0; i < 100; i++) CHECK_EQUAL(out[i], weigh(i));
}
