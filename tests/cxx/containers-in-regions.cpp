#include "check.h"
#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <vector>

int main() {
  int n = 500;
  std::vector<std::array<float, 3>> points(n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++) { //~ info: gang, vector
    std::array<float, 3> own{3, 1, float(i)};
    std::swap(own[0], own[1]);
    for (auto &part : own) part *= 2;
    points[i] = own;
    points[i][0] = std::accumulate(own.begin(), own.end(), 0.f);
  }
  CHECK(points[5][0] == 18 && points[5][1] == 6);

  auto sums = std::make_unique<double[]>(n);
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int *heap = new int[2]{i, 1};
    sums[i] = points.at(i)[2] + std::min({heap[0], heap[1], 2});
    delete[] heap;
  }
  CHECK_EQUAL(sums[5], 11);
}
