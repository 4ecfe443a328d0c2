#include "check.h"

enum { N = 1536 };

static void blur(int n, float (*in)[n], float (*out)[n]) {
#pragma acc parallel loop collapse(2) present(in[0:n], out[0:n])
  for (int y = 1; y < n - 1; y++) //~ info: 4 neighbours to a thread
    for (int x = 1; x < n - 1; x++)
      out[y][x] = in[y - 1][x] + in[y + 1][x] + in[y][x - 1] + in[y][x + 1];
}

static void layers(int n, float (*in)[n][n], float (*out)[n][n]) {
#pragma acc parallel loop collapse(3) present(in[0:n], out[0:n])
  for (int z = 1; z < n - 1; z++) //~ info: 4 neighbours to a thread ... 'in' kept in registers
    for (int y = 0; y < n; y++)
      for (int x = 1; x < n - 1; x++)
        out[z][y][x] = in[z - 1][y][x] + in[z][y][x - 1] + in[z][y][x + 1] + in[z + 1][y][x];
}

/* The sum wraps, so the address is not what whole numbers would make it. */
static void shift(unsigned n, unsigned by, const float *in, float *out) {
#pragma acc parallel loop present(in[0:n], out[0:n])
  for (unsigned i = 8; i < n; i++) //~ no-info: neighbours
    out[i] = in[i + by] + in[i + by + 1];
}

int main(void) {
  static float in[N * N], out[N * N];
  for (int i = 0; i < N * N; i++) in[i] = i % 1000;
#pragma acc data copyin(in) copy(out)
  blur(N, (void *)in, (void *)out);
  for (int i = 0; i < N * N; i++) {
    int is_edge = i < N || i >= N * N - N || i % N == 0 || i % N == N - 1;
    CHECK(out[i] == (is_edge ? 0 : in[i - N] + in[i + N] + in[i - 1] + in[i + 1]));
  }
  int side = 132, plane = side * side;
#pragma acc data copyin(in) copy(out)
  layers(side, (void *)in, (void *)out);
  for (int i = plane; i < (side - 1) * plane; i++)
    if (i % side && (i + 1) % side) CHECK(out[i] == in[i - plane] + in[i - 1] + in[i + 1] + in[i + plane]);
#pragma acc data copyin(in) copy(out)
  shift(N * N, -8u, in, out);
  for (int i = 8; i < N * N; i++) CHECK(out[i] == in[i - 8] + in[i - 7]);
}
