/* The coefficients, sizes and check of wave.c and its twin. */
#include "bench.h"

enum { RADIUS = 4 };
/* The eighth-order second derivative. */
#define COEFFICIENTS {-205.f / 72, 8.f / 5, -1.f / 5, 8.f / 315, -1.f / 560}

static int wave_size(int argc, char **argv) { return size_arg(argc, argv, 384, 256, 48); }

static void check_wave(int n, const float *speed, const float *old, const float *u,
                       const float *next) {
  const float c[] = COEFFICIENTS;
  for (int i = RADIUS; i < n - RADIUS; i++)
    for (int j = RADIUS; j < n - RADIUS; j++)
      for (int k = RADIUS + (i + j) % 7; k < n - RADIUS; k += 7) {
        long p = ((long)i * n + j) * n + k;
        double laplacian = 3.0 * c[0] * u[p];
        for (long stride = 1, axis = 0; axis < 3; axis++, stride *= n)
          for (int r = 1; r <= RADIUS; r++)
            laplacian += c[r] * ((double)u[p - r * stride] + u[p + r * stride]);
        check(next[p], 2.0 * u[p] - old[p] + speed[p] * laplacian, 2e-5);
      }
}
