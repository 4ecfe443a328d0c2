//~ flags: -fast
/* Small integers keep every sum exact, in any order. The last two sizes reach a card's tiled
 * kernels and cuBLAS. */
#include "check.h"
#include <openacc.h>

#define FILLED(T)                                                                                  \
  static T *filled_##T(int count, int seed) {                                                      \
    T *values = malloc(sizeof(T) * (size_t)count);                                                 \
    for (int i = 0; i < count; i++) values[i] = (T)((i * 7 + seed) % 11 - 5);                      \
    return values;                                                                                 \
  }
FILLED(float)
FILLED(double)

static void scaled(int m, int n, int depth, const double *a, const double *b, double *c) {
#pragma acc parallel loop collapse(2)
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 1;
      for (int k = 0; k < depth; k++) //~ info: matrix product
        sum += a[i * depth + k] * b[k * n + j];
      c[i * n + j] = 2 * sum + 3 * c[i * n + j];
    }
}

static void transposed_in_place(int m, int n, int depth, float by, const float *a, const float *b, float *c) {
#pragma acc kernels
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      for (int k = 0; k < depth; k++) //~ info: matrix product
        c[i * n + j] -= by * b[j * depth + k] * a[k * m + i];
}

/* With no gap between its rows, the result needs no kernel of the nest's own. */
static void only_stored(int m, int n, int depth, int gap, const double *a, const double *b, double *c) {
#pragma acc parallel loop collapse(2) copy(c[0:m * n])
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n - gap; j++) {
      double sum = 0;
      for (int k = 0; k < depth; k++) //~ info: matrix product
        sum += a[i * depth + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

static void check(int m, int n, int depth) {
  double *a = filled_double(m * depth, 1), *b = filled_double(depth * n, 2);
  double *c = filled_double(m * n, 3), *old = filled_double(m * n, 3);
  float *x = filled_float(m * depth, 4), *y = filled_float(depth * n, 5), *z = filled_float(m * n, 3);
  double *dense = filled_double(m * n, 3), *gapped = filled_double(m * n, 3);
  only_stored(m, n, depth, 0, a, b, dense);
  only_stored(m, n, depth, 1, a, b, gapped);
  scaled(m, n, depth, a, b, c);
  transposed_in_place(m, n, depth, 2, x, y, z);
  for (int i = 0; i < m; i += i < 140 || i > m - 140 ? 1 : 37)
    for (int j = 0; j < n; j++) {
      double plain = 1, transposed = 0;
      for (int k = 0; k < depth; k++) {
        plain += a[i * depth + k] * b[k * n + j];
        transposed += y[j * depth + k] * x[k * m + i];
      }
      CHECK_EQUAL(c[i * n + j], i ? 2 * plain + 3 * old[i * n + j] : old[j]);
      CHECK_EQUAL(dense[i * n + j], i ? plain - 1 : old[j]);
      CHECK_EQUAL(gapped[i * n + j], i && j < n - 1 ? plain - 1 : old[i * n + j]);
      CHECK_EQUAL(z[i * n + j], old[i * n + j] - 2 * transposed);
    }
}

int main(void) {
  check(5, 3, 4);
  check(67, 45, 29);
  check(700, 531, 43);
  if (acc_get_device_type() == acc_device_nvidia) check(1301, 1100, 803);
}
