#include "check.h"
#include <vector>

int main() {
  std::vector<double> x(500, 2), y(500, 1);
#pragma acc parallel loop
  for (std::size_t i = 0; i < y.size(); i++) y[i] += i * x[i];
#pragma acc parallel loop
  for (double &value : y) value *= 2;
  for (int i = 0; i < 500; i++) CHECK_EQUAL(y[i], 4 * i + 2);
}
