/* One step of the acoustic wave equation with a 25-point, eighth-order stencil.
   Bound by memory bandwidth: 16 bytes per point. */
#include "wave.h"

static void step(int n, float (*speed)[n][n], float (*old)[n][n], float (*u)[n][n],
                 float (*next)[n][n]) {
  const float c[RADIUS + 1] = COEFFICIENTS;
#if defined USE_OMP
#pragma omp target teams distribute parallel for collapse(3) map(to: c)
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop collapse(3) present(speed[0:n], old[0:n], u[0:n], next[0:n])
#endif
  for (int i = RADIUS; i < n - RADIUS; i++)
    for (int j = RADIUS; j < n - RADIUS; j++)
      for (int k = RADIUS; k < n - RADIUS; k++) {
        float laplacian = 3 * c[0] * u[i][j][k];
        for (int r = 1; r <= RADIUS; r++)
          laplacian += c[r] * (u[i - r][j][k] + u[i + r][j][k] + u[i][j - r][k] + u[i][j + r][k] +
                               u[i][j][k - r] + u[i][j][k + r]);
        next[i][j][k] = 2 * u[i][j][k] - old[i][j][k] + speed[i][j][k] * laplacian;
      }
}

int main(int argc, char **argv) {
  int n = wave_size(argc, argv);
  size_t all = (size_t)n * n * n;
  float (*speed)[n][n] = (void *)random_floats(all), (*old)[n][n] = (void *)random_floats(all);
  float (*u)[n][n] = (void *)random_floats(all), (*next)[n][n] = allocate(n * sizeof *next);
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(to: speed[0:n], old[0:n], u[0:n]) map(from: next[0:n])
#else
#pragma acc data copyin(speed[0:n], old[0:n], u[0:n]) copyout(next[0:n])
#endif
  while (again(&t)) step(n, speed, old, u, next);

  check_wave(n, (float *)speed, (float *)old, (float *)u, (float *)next);
  report("wave", median(&t));
}
