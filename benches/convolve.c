/* A 5x5 filter over a padded image. Bound by memory bandwidth: 8 bytes per pixel. */
#include "convolve.h"

static void convolve(int n, int padded, float (*filter)[TAPS], float (*in)[padded],
                     float (*out)[n]) {
#if defined USE_OMP
#pragma omp target teams distribute parallel for collapse(2)
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop collapse(2) present(filter[0:TAPS], in[0:padded], out[0:n])
#endif
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int i = 0; i < TAPS; i++)
        for (int j = 0; j < TAPS; j++)
          sum += filter[i][j] * in[y + i][x + j];
      out[y][x] = sum;
    }
}

int main(int argc, char **argv) {
  int n = convolve_size(argc, argv), padded = n + TAPS - 1;
  float (*filter)[TAPS] = (void *)random_floats(TAPS * TAPS);
  float (*in)[padded] = (void *)random_floats((size_t)padded * padded);
  float (*out)[n] = allocate(n * sizeof *out);
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(to: filter[0:TAPS], in[0:padded]) map(from: out[0:n])
#else
#pragma acc data copyin(filter[0:TAPS], in[0:padded]) copyout(out[0:n])
#endif
  while (again(&t)) convolve(n, padded, filter, in, out);

  check_convolve(n, (float *)filter, (float *)in, (float *)out);
  report("convolve", median(&t));
}
