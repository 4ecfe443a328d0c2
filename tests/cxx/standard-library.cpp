#include "check.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

int main() {
  std::array<double, 64> table{};
#pragma acc parallel loop copy(table)
  for (std::size_t i = 0; i < table.size(); i++)
    table[i] = std::min(std::sqrt(1.0 * i * i), 50.0) + std::abs(-2) + std::pow(2.0, 3);
  for (int i = 0; i < 64; i++) CHECK_CLOSE(table[i], std::min(i, 50) + 10, 1e-14);

  double least = std::numeric_limits<double>::max();
#pragma acc parallel loop reduction(min: least) copyin(table)
  for (double value : table) least = std::min(least, value);
  CHECK_CLOSE(least, 10, 1e-14);

  std::vector<std::complex<double>> waves(200, {1, 2});
  std::complex<double> *storage = waves.data(), sum = 0;
#pragma acc parallel loop copy(storage[0:waves.size()]) reduction(+: sum)
  for (int i = 0; i < 200; i++) {
    storage[i] *= std::conj(storage[i]);
    sum += storage[i];
  }
  CHECK(waves[199] == 5.0 && sum == 1000.0);
}
