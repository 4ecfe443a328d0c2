/* In whichever lane of a vector it falls, the extreme is found and a NaN is passed over. */
#include "check.h"
#include <math.h>

static double largest(int n, const double *a, double most) {
#pragma acc parallel loop reduction(max: most) copyin(a[0:n])
  for (int i = 0; i < n; i++) most = fmax(most, a[i]);
  return most;
}

static float least_of_some(int n, const double *a, int *count) {
  float least = INFINITY;
  int taken = 0;
#pragma acc parallel loop reduction(min: least) reduction(+: taken) copyin(a[0:n])
  for (int i = 0; i < n; i++)
    if (i % 3 != 1) {
      if ((float)a[i] < least) least = (float)a[i];
      taken++;
    }
  *count = taken;
  return least;
}

static void largest_of_rows(int rows, int n, const double *a, double *most) {
#pragma acc parallel loop copyin(a[0:rows * n]) copy(most[0:rows])
  for (int j = 0; j < rows; j++) {
    double own = most[j];
#pragma acc loop reduction(max: own)
    for (int i = 0; i < n; i++) own = a[j * n + i] > own ? a[j * n + i] : own;
    most[j] = own;
  }
}

static double largest_column_sum(int rows, int n, const double *a) {
  double most = -INFINITY;
#pragma acc parallel loop reduction(max: most) copyin(a[0:rows * n])
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < rows; j++) sum += a[j * n + i];
    most = fmax(most, sum);
  }
  return most;
}

int main(void) {
  enum { N = 83, ROWS = 3 };
  double a[ROWS * N];
  int count;
  for (int at = 0; at < N; at++) {
    for (int i = 0; i < ROWS * N; i++) a[i] = i % N == at ? -2 : (i % N + at) % 4 == 1 ? NAN : -5 - i % N;
    CHECK(largest(N, a, -INFINITY) == -2 && largest(N, a, NAN) == -2 && largest(N, a, 7) == 7);
    CHECK(largest_column_sum(ROWS, N, a) == -2 * ROWS);
    double most[ROWS] = {-INFINITY, -3, 4};
    largest_of_rows(ROWS, N, a, most);
    CHECK(most[0] == -2 && most[1] == -2 && most[2] == 4);

    float least = INFINITY;
    a[at] = -500;
    for (int i = 0; i < N; i++) least = i % 3 != 1 ? fminf(least, (float)a[i]) : least;
    CHECK(least_of_some(N, a, &count) == least && count == N - (N + 1) / 3);
  }
  for (int i = 0; i < N; i++) a[i] = i % 2 ? NAN : -INFINITY;
  CHECK(largest(N, a, -INFINITY) == -INFINITY);
  CHECK(largest(0, a, 3) == 3);
}
