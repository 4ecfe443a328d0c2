#include "check.h"
#include <cmath>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

static double root(double x) {
  if (x < 0) throw std::domain_error("negative: " + std::to_string(x));
  return std::sqrt(x);
}

struct Array {
  long size;
  double *values;
  double &operator[](long i) { return values[i]; }
};

static double sum_of(const std::function<double(double)> &f, double (*g)(double)) {
  double sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i < 4; i++) sum += f(i) + g(-i);
  return sum;
}

int main() {
  std::vector<double> x{0, 1, 4, 9}, y(4);
  std::vector<int> order{3, 2, 1, 0};
#pragma acc parallel loop //~ info: implicit copyin(x)
  for (int i = 0; i < 4; i++) y[i] = root(x[order[i]]);
  CHECK(y[0] == 3 && y[3] == 0);

  auto owned = std::make_unique<double[]>(4);
  Array array{4, y.data()};
#pragma acc parallel loop copyout(owned[0:4]) copy(array[0:4])
  for (int i = 0; i < 4; i++) owned[order[i]] = array[order[i]]++ + array.size;
  CHECK(owned[0] == 7 && y[0] == 4);

  CHECK(sum_of([scale = 2.0](double v) { return scale * v; }, fabs) == 18);
}
