/* Loads are made ahead of the branches that guard them, but only where the program makes them. */
#include "check.h"

static void bordered(int m, int n, const float *in, float *out) {
#pragma acc parallel loop collapse(2) copyin(in[0:m * n]) copyout(out[0:m * n])
  for (int y = 0; y < m; y++) //~ info: 4 iterations to a thread
    for (int x = 0; x < n; x++)
      if (x == 0 || y == 0 || x == n - 1 || y == m - 1) out[y * n + x] = -1;
      else out[y * n + x] = in[y * n + x - 1] + in[(y - 1) * n + x] + in[(y + 1) * n + x];
}

static void far_and_rewritten(long n, const float *in, float *out) {
#pragma acc parallel loop copyin(in[0:n]) copy(out[0:n])
  for (long i = 0; i < n; i++) {
    float first = i < 1 ? in[i << 40] : in[i];
    if (first > 3) out[i] = 100;
    out[i] += first;
  }
}

static void counted_in_turns(int n) {
  int counts[4] = {0};
#pragma acc parallel loop reduction(+: counts[0:4])
  for (int i = 0; i < n; i++) counts[i % 4]++;
  for (int bin = 0; bin < 4; bin++) CHECK_EQUAL(counts[bin], n / 4);
}

int main(void) {
  counted_in_turns(21000);
  enum { M = 37, N = 301 };
  static float in[M * N], out[M * N];
  for (int i = 0; i < M * N; i++) in[i] = i % 7;
  bordered(M, N, in, out);
  for (int i = 0; i < M * N; i++) {
    int is_edge = i < N || i >= M * N - N || i % N == 0 || i % N == N - 1;
    CHECK_EQUAL(out[i], is_edge ? -1 : in[i - 1] + in[i - N] + in[i + N]);
    out[i] = 1;
  }
  far_and_rewritten(M * N, in, out);
  for (int i = 0; i < M * N; i++) CHECK_EQUAL(out[i], in[i] + (in[i] > 3 ? 100 : 1));
}
