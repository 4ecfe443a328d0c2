# A stencil's guards keep it inside its array, so an array right beside it is no overlap.
cat >stencil.c <<'END'
static void smooth(int m, int n, const double *u, double *v) {
#pragma acc kernels present(u[0:m * n], v[0:m * n])
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      double sum = 1;
      if (j > 0) sum += u[(j - 1) * n + i];
      if (j < m - 1) sum += u[(j + 1) * n + i];
      v[j * n + i] = sum;
    }
}

int main(int argc, char **argv) {
  static double both[2 * 50 * 60];
#pragma acc data copy(both)
  smooth(50, 60, both, both + 50 * 60 - (argc - 1));
}
END
gwcc -O2 -acc --device=emulator stencil.c -o stencil
launches ./stencil
lacks notified 'block=1x1\b'
launches ./stencil overlapping
has notified 'block=1x1\b'
