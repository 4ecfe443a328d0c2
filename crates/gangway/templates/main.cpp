#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

template <typename T> T sum(const std::vector<T> &values) {
  const T *x = values.data();
  long n = values.size();
  T total = 0;
#pragma acc parallel loop copyin(x[0:n]) reduction(+: total)
  for (long i = 0; i < n; i++) total += x[i];
  return total;
}

int main(int argc, char **argv) {
  std::vector<double> values(argc > 1 ? std::atol(argv[1]) : 1000);
  std::iota(values.begin(), values.end(), 1.0);
  std::printf("The sum of 1 to %zu is %.0f\n", values.size(), sum(values));
}
