/* Heat spreads through a plate from its hot top edge. Usage: jacobi SIZE SWEEPS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = argc > 2 ? atoi(argv[1]) : 0, sweeps = argc > 2 ? atoi(argv[2]) : 0;
  if (n < 3) return fputs("usage: jacobi SIZE SWEEPS\n", stderr), 1;
  double (*plate)[n] = calloc(n, sizeof *plate), (*next)[n] = calloc(n, sizeof *next);
  if (!plate || !next) return perror("jacobi"), 1;
  for (int j = 0; j < n; j++) plate[0][j] = next[0][j] = 100;

  for (int sweep = 1; sweep <= sweeps; sweep++) {
    double change = 0;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        next[i][j] = 0.25 * (plate[i][j - 1] + plate[i][j + 1] + plate[i - 1][j] + plate[i + 1][j]);
        change = fmax(change, fabs(next[i][j] - plate[i][j]));
      }
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) plate[i][j] = next[i][j];
    if (sweep % 100 == 0) {
      printf("sweep %d: change %.4f, probe %.4f\n", sweep, change, plate[1][n / 2]);
    }
  }
  free(plate);
  free(next);
}
