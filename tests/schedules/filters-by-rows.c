/* A CPU runs three rows of a filter in one loop. The sizes leave none, one and two rows over. */
#include "check.h"

static void blur(int rows, int n, const int *in, int *out) {
#pragma acc parallel loop collapse(2)
  for (int y = 0; y < rows; y++) //~ info: 3 rows share their loads
    for (int x = 0; x < n; x++) {
      int sum = 0;
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) sum += (3 * i + j + 1) * in[(y + i) * (n + 2) + x + j];
      out[y * n + x] = sum;
    }
}

static void box(int planes, int rows, int n, int (*in)[rows + 2][n + 2], int (*out)[rows][n]) {
#pragma acc parallel loop collapse(3) copyin(in[0:planes + 1]) copyout(out[0:planes])
  for (int z = 0; z < planes; z++) //~ info: 3 rows share their loads
    for (int y = rows - 1; y >= 0; y--)
      for (int x = 0; x < n; x++) {
        int sum = 0;
        for (int i = 0; i < 3; i++)
          for (int j = 0; j < 3; j++) sum += (3 * i + j + 1) * in[z][y + i][x + j] - in[z + 1][y + i][x + j];
        out[z][y][x] = sum;
      }
}

static int window(const int *in, int stride, int weighted) {
  int sum = 0;
  for (int k = 0; k < 9; k++) sum += (weighted ? k + 1 : 1) * in[k / 3 * stride + k % 3];
  return sum;
}

int main(void) {
  enum { MOST = 400000 };
  static int in[MOST], out[MOST];
  for (int i = 0; i < MOST; i++) in[i] = i % 251 * (i % 7);
  int sizes[][2] = {{1, 1}, {2, 9001}, {3, 70}, {4, 9001}, {5, 7}, {120, 201}, {121, 64}, {122, 333}};
  for (int size = 0; size < 8; size++) {
    int rows = sizes[size][0], n = sizes[size][1], plane = (rows + 2) * (n + 2);
    out[rows * n] = -1;
    blur(rows, n, in, out);
    for (int i = 0; i < rows * n; i++) CHECK_EQUAL(out[i], window(in + i / n * (n + 2) + i % n, n + 2, 1));
    CHECK_EQUAL(out[rows * n], -1);

    box(3, rows, n, (void *)in, (void *)out);
    for (int i = 0; i < 3 * rows * n; i++) {
      const int *corner = in + i / (rows * n) * plane + i / n % rows * (n + 2) + i % n;
      CHECK_EQUAL(out[i], window(corner, n + 2, 1) - window(corner + plane, n + 2, 0));
    }
  }
}
