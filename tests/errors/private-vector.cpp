#include <vector>

void smooth(double *a, std::vector<double> scratch) {
#pragma acc parallel loop private(scratch) //~ error: 'scratch' keeps its elements on the heap
  for (int i = 0; i < 4; i++) a[i] = scratch[0] = i;
}
