#include "check.h"

template <typename T, int Scale> T scaled_sum(const T *a, int n) {
  T sum = 0;
#pragma acc parallel loop reduction(+: sum) copyin(a[0:n]) vector_length(32 * Scale)
  for (int i = 0; i < n; i++) sum += Scale * a[i];
  return sum;
}

template <typename Body> void forall(int n, Body body) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) body(i);
}

int main() {
  const int whole[] = {1, 2, 3};
  double *a = ramp(100), shift = 0.5;
  CHECK_EQUAL((scaled_sum<int, 2>(whole, 3)), 12);
  CHECK_EQUAL((scaled_sum<double, 1>(a, 100)), 4950);

  auto in_a_lambda = [&](auto factor) {
#pragma acc parallel loop copy(a[0:100])
    for (int i = 0; i < 100; i++) a[i] = factor * a[i] + shift;
  };
  in_a_lambda(2), in_a_lambda(0.5);
  for (int i = 0; i < 100; i++) CHECK_EQUAL(a[i], i + 0.75);

  int square_sum = 0;
#pragma acc parallel loop reduction(+: square_sum)
  for (int i = 0; i < 4; i++) square_sum += [i] { return i * i; }();
  CHECK_EQUAL(square_sum, 14);

#pragma acc data copy(a[0:100])
#pragma acc host_data use_device(a)
  forall(100, [=](int i) { a[i] = -i; });
  CHECK_EQUAL(a[99], -99);
}
