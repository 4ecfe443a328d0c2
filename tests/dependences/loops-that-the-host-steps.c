/* Sequential loops around parallel ones, whose tests and pivots come from earlier kernels. */
#include "check.h"

#define RELAX                                                                                      \
  while (change > 1 && sweeps < 100) {                                                             \
    change = 0;                                                                                    \
    for (int i = 1; i < n - 1; i++) {                                                              \
      b[i] = 0.5 * (a[i - 1] + a[i + 1]);                                                          \
      change = fmax(change, fabs(b[i] - a[i]));                                                    \
    }                                                                                              \
    for (int i = 1; i < n - 1; i++) a[i] = b[i];                                                   \
    sweeps++;                                                                                      \
  }

static double relax(int n, int offloaded) {
  double *a = ramp(n), *b = ramp(n), change = 2;
  int sweeps = 0;
  a[0] = 50;
  if (offloaded) {
#pragma acc kernels copy(a[0:n], b[0:n])
    RELAX
  } else {
    RELAX
  }
  return sweeps + change + a[3];
}

static void eliminate(int n) {
  double *a = ramp(n * n), *r = ramp(n * n);
  int i, j, k;
  for (i = 0; i < n; i++) a[i * n + i] = r[i * n + i] = 1e5 + i;
#pragma acc kernels copy(a[0:n * n])
  for (k = 0; k < n; k++)       //~ info: sequential ... 'a'
    for (i = k + 1; i < n; i++) { //~ info: gang
      double factor = a[i * n + k] / a[k * n + k];
      for (j = k; j < n; j++) a[i * n + j] -= factor * a[k * n + j]; //~ info: vector
    }
  CHECK_EQUAL(k, n);
  for (k = 0; k < n; k++)
    for (i = k + 1; i < n; i++) {
      double factor = r[i * n + k] / r[k * n + k];
      for (j = k; j < n; j++) r[i * n + j] -= factor * r[k * n + j];
    }
  for (i = 0; i < n * n; i++) CHECK_CLOSE(a[i], r[i], 1e-9);
}

int main(void) {
  CHECK_EQUAL(relax(300, 1), relax(300, 0));
  eliminate(40);
}
