/* Heat spreads through a plate from one hot edge: Laplace's equation by Jacobi iteration.

     gwcc -fast -acc -Minfo jacobi.c -o jacobi && ./jacobi */
#include "timing.h"
#include <math.h>
#include <stdlib.h>

/* Both solvers return the largest change of the last sweep. */
static double solve_serial(int n, int sweeps, double (*plate)[n], double (*next)[n]) {
  double change = 0;
  for (int sweep = 0; sweep < sweeps; sweep++) {
    change = 0;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        next[i][j] = 0.25 * (plate[i][j - 1] + plate[i][j + 1] + plate[i - 1][j] + plate[i + 1][j]);
        change = fmax(change, fabs(next[i][j] - plate[i][j]));
      }
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) plate[i][j] = next[i][j];
  }
  return change;
}

static double solve_parallel(int n, int sweeps, double (*plate)[n], double (*next)[n]) {
  double change = 0;
  /* The arrays stay on the device for all the sweeps. */
#pragma acc data copy(plate[0:n]) create(next[0:n])
  for (int sweep = 0; sweep < sweeps; sweep++) {
    change = 0;
#pragma acc parallel loop collapse(2) reduction(max: change)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        next[i][j] = 0.25 * (plate[i][j - 1] + plate[i][j + 1] + plate[i - 1][j] + plate[i + 1][j]);
        change = fmax(change, fabs(next[i][j] - plate[i][j]));
      }
#pragma acc parallel loop collapse(2)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) plate[i][j] = next[i][j];
  }
  return change;
}

static void *new_plate(int n) {
  double *plate = malloc(sizeof *plate * n * n);
  if (!plate) {
    perror("jacobi");
    exit(1);
  }
  for (int i = 0; i < n * n; i++) plate[i] = i < n ? 100 : 20;
  return plate;
}

int main(int argc, char **argv) {
  int n = is_small(argc, argv) ? 64 : 2048, sweeps = is_small(argc, argv) ? 10 : 300;
  double (*expected)[n] = new_plate(n), (*plate)[n] = new_plate(n), (*next)[n] = new_plate(n);
  solve_parallel(n, 1, new_plate(n), next); /* Starts the device. */

  double start = seconds();
  double expected_change = solve_serial(n, sweeps, expected, next);
  double middle = seconds();
  double change = solve_parallel(n, sweeps, plate, next);
  double end = seconds();

  printf("%d sweeps of %d x %d points; the last changed one by %.6f\n", sweeps, n, n, change);
  compare_times(middle - start, end - middle);
  int wrong = !(fabs(change - expected_change) < 1e-9);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) wrong += !(fabs(plate[i][j] - expected[i][j]) < 1e-9);
  if (wrong) fprintf(stderr, "%d values differ from the serial result\n", wrong);
  return wrong != 0;
}
