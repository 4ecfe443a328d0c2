/* The sizes pick each mapping in turn: threads, warps, blocks, columns, and warps that take several rows. */
#include "check.h"

static void product(int rows, int length, const int *a, const int *x, int *y) {
#pragma acc parallel loop
  for (int i = 0; i < rows; i++) {
    int sum = i;
#pragma acc loop reduction(+: sum)
    for (int j = 0; j < length; j++) sum += a[i * length + j] * x[j]; //~ info: vector
    y[i] = sum;
  }
}

static void pairs(int count, int others, const int *x, int *nearest) {
#pragma acc parallel loop
  for (int i = 0; i < count; i++) {
    int least = 1 << 30;
    for (int j = 0; j < others; j++) {
      int gap = (x[j] - i) * (x[j] - i);
      least = gap < least ? gap : least;
    }
    nearest[i] = least;
  }
}

static void sparse(int rows, const int *start, const int *a, int *y) {
#pragma acc parallel loop copyin(a[0:start[rows]])
  for (int i = 0; i < rows; i++) { //~ info: only long rows use a CPU's vectors
    int sum = 0;
#pragma acc loop reduction(+: sum)
    for (int k = start[i]; k < start[i + 1]; k++) sum += a[k]; //~ info: vector(8)
    y[i] = sum;
  }
}

static void columns(int rows, int length, const int *a, const int *x, int *y) {
#pragma acc parallel loop
  for (int i = 0; i < rows; i++) {
    int sum = i;
    for (int j = 0; j < length; j++) sum += a[j * rows + i] * x[j]; //~ info: split among threads
    y[i] = sum;
  }
}

int main(void) {
  enum { MOST = 8200 };
  static int a[2051 * 1025], x[MOST], y[MOST], start[MOST];
  for (int i = 0; i < 2051 * 1025; i++) a[i] = i % 13;
  for (int i = 0; i < MOST; i++) x[i] = 10 * i;
  int sizes[][2] = {{3001, 3}, {1500, 45}, {7, 1000}, {2051, 1025}, {9, 0}};
  for (int size = 0; size < 5; size++) {
    int rows = sizes[size][0], length = sizes[size][1];
    product(rows, length, a, x, y);
    for (int i = 0; i < rows; i++) {
      int sum = i;
      for (int j = 0; j < length; j++) sum += a[i * length + j] * x[j];
      CHECK_EQUAL(y[i], sum);
    }
    columns(rows, length, a, x, y);
    for (int i = 0; i < rows; i++) {
      int sum = i;
      for (int j = 0; j < length; j++) sum += a[j * rows + i] * x[j];
      CHECK_EQUAL(y[i], sum);
    }
  }
  pairs(MOST - 3, 1030, x, y);
  for (int i = 0; i < MOST - 3; i++) CHECK_EQUAL(y[i], i % 10 < 5 ? i % 10 * (i % 10) : (10 - i % 10) * (10 - i % 10));

  for (int i = 0; i < 2000; i++) start[i + 1] = start[i] + i % 75;
  sparse(2000, start, a, y);
  for (int i = 0; i < 2000; i++) {
    int sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) sum += a[k];
    CHECK_EQUAL(y[i], sum);
  }
}
