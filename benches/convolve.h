/* The sizes and check of convolve.c and its twin. */
#include "bench.h"

enum { TAPS = 5 };

static int convolve_size(int argc, char **argv) { return size_arg(argc, argv, 10240, 4096, 400); }

static void check_convolve(int n, const float *filter, const float *in, const float *out) {
  for (long y = 0; y < n; y++)
    for (long x = y % 13; x < n; x += 13) {
      double want = 0;
      for (int i = 0; i < TAPS; i++)
        for (int j = 0; j < TAPS; j++)
          want += (double)filter[i * TAPS + j] * in[(y + i) * (n + TAPS - 1) + x + j];
      check(out[y * n + x], want, 2e-6 * want);
    }
}
