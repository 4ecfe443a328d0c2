/* Each direction of a recurrence has its own way to keep a card's memory busy. */
#include "check.h"

static void along_rows(int m, int n, const double *restrict a, double *restrict sums) {
#pragma acc parallel loop copyin(a[0:m * n]) copyout(sums[0:m * n])
  for (int j = 0; j < m; j++) { //~ info: rows of 'a' moved through shared memory
    double sum = 0;
    for (int i = 0; i < n; i++) sums[j * n + i] = sum += a[j * n + i];
  }
}

static void down_columns(int m, int n, double *a) {
#pragma acc kernels copy(a[0:m * n])
  for (int j = 1; j < m; j++) //~ info: moved inside the parallel loops
    for (int i = 0; i < n; i++) a[j * n + i] += a[(j - 1) * n + i]; //~ info: a strip at a time
}

static void there_and_back(int m, int n, const double *restrict a, double *restrict out) {
#pragma acc parallel loop copyin(a[0:m * n]) copyout(out[0:m * n])
  for (int i = 0; i < n; i++) { //~ info: 'work' kept in shared memory
    double work[128], sum = 0;
    for (int j = 0; j < m; j++) work[j] = sum += a[j * n + i];
    for (int j = m - 1; j >= 0; j--) out[j * n + i] = sum -= work[j];
  }
}

int main(void) {
  int sizes[][2] = {{1, 1}, {3, 70}, {128, 333}, {37, 9001}};
  for (int size = 0; size < 4; size++) {
    int m = sizes[size][0], n = sizes[size][1];
    double *a = ramp(m * n), *rows = ramp(m * n), *columns = ramp(m * n), *back = ramp(m * n);
    along_rows(n, m, a, rows);
    down_columns(m, n, columns);
    there_and_back(m, n, a, back);
    for (int at = 0; at < m * n; at++) {
      CHECK_EQUAL(rows[at], at + (at % m ? rows[at - 1] : 0));
      CHECK_EQUAL(columns[at], at + (at >= n ? columns[at - n] : 0));
      CHECK_EQUAL(back[at], (at + n < m * n ? back[at + n] : columns[at]) - columns[at]);
    }
  }
}
