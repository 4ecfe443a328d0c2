/* No clauses: the ranges come from tests of the index, remainders and members. */
#include "check.h"

typedef struct {
  double *x;
  int n;
  double weights[4];
} Weighted;

static void weigh(Weighted *w) {
#pragma acc parallel loop
  for (int i = 0; i < w->n; i++) w->x[i] = w->weights[i % 4];
}

int main(void) {
  int n = 64;
  double *a = ramp(n * n), *out = ramp(n * n);
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (i > 0 && i < n - 1 && j > 0 && j < n - 1) out[i * n + j] = a[(i - 1) * n + j] + a[(i + 1) * n + j + 1];
  CHECK(out[0] == 0 && out[n + 1] == 2 * n + 3 && out[n * n - n - 2] == 2 * (n * n - n - 2) + 1);
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[i] = i == 0 || i == n - 1 ? -1 : a[i - 1] + a[i + 1];
  CHECK(out[0] == -1 && out[n - 2] == 2 * (n - 2));
#pragma acc kernels
  for (int i = 0; i < n; i++) out[i] = a[(i + 1) % n] - a[i];
  CHECK(out[0] == 1 && out[n - 1] == 1 - n);

  Weighted w = {out, n, {1, 2, 3, 4}};
  weigh(&w);
  CHECK_EQUAL(out[6], 3);
}
