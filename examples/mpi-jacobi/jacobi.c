/* Jacobi iteration over MPI. Each rank keeps a band of the plate's rows on its own device, and
   trades only its edge rows with its neighbours. The numbers are the same on any number of ranks.

     gangway run --ranks 4 -- [POINTS-PER-SIDE [SWEEPS]] */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, ranks;

/* The inner rows, 1 to n - 2, are dealt out in bands. */
static int first_row(int n, int of_rank) { return 1 + (long)(n - 2) * of_rank / ranks; }

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) {
    perror("jacobi");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return memory;
}

/* Rows 0 and rows + 1 are the halo. They pass through the host, so any MPI will do. */
static void exchange_halo(int rows, int n, double (*band)[n]) {
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
#pragma acc update self(band[1:1])
#pragma acc update self(band[rows:1])
  MPI_Sendrecv(band[1], n, MPI_DOUBLE, above, 0, band[rows + 1], n, MPI_DOUBLE, below, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(band[rows], n, MPI_DOUBLE, below, 1, band[0], n, MPI_DOUBLE, above, 1,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma acc update device(band[0:1], band[rows + 1:1])
}

/* Returns the largest change of the last sweep, over all ranks. */
static double solve(int sweeps, int rows, int n, double (*band)[n], double (*next)[n]) {
  double change = 0;
#pragma acc data copy(band[0:rows + 2]) create(next[0:rows + 2])
  for (int sweep = 0; sweep < sweeps; sweep++) {
    change = 0;
#pragma acc parallel loop collapse(2) reduction(max: change)
    for (int i = 1; i <= rows; i++)
      for (int j = 1; j < n - 1; j++) {
        next[i][j] = 0.25 * (band[i][j - 1] + band[i][j + 1] + band[i - 1][j] + band[i + 1][j]);
        change = fmax(change, fabs(next[i][j] - band[i][j]));
      }
#pragma acc parallel loop collapse(2)
    for (int i = 1; i <= rows; i++)
      for (int j = 1; j < n - 1; j++) band[i][j] = next[i][j];
    exchange_halo(rows, n, band);
  }
  MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return change;
}

/* Summed row by row, so that the bands do not change the rounding. */
static double mean_temperature(int rows, int n, double (*band)[n]) {
  double *row_sums = allocate(n, sizeof *row_sums), sum = 0;
  for (int i = 1; i <= rows; i++)
    for (int j = 1; j < n - 1; j++) row_sums[first_row(n, rank) + i - 1] += band[i][j];
  MPI_Allreduce(MPI_IN_PLACE, row_sums, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  for (int i = 0; i < n; i++) sum += row_sums[i];
  free(row_sums);
  return sum / (n - 2) / (n - 2);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int n = argc > 1 ? atoi(argv[1]) : 2048, sweeps = argc > 2 ? atoi(argv[2]) : 300;
  if (n < ranks + 2) {
    if (rank == 0) fprintf(stderr, "%d ranks need a side of %d points\n", ranks, ranks + 2);
    MPI_Finalize();
    return 1;
  }

  int rows = first_row(n, rank + 1) - first_row(n, rank);
  double (*band)[n] = allocate(rows + 2, sizeof *band), (*next)[n] = allocate(rows + 2, sizeof *next);
  /* The left edge grows hotter downwards, so that heat crosses between all the bands. */
  for (int i = 0; i < rows + 2; i++) {
    for (int j = 0; j < n; j++) band[i][j] = 20;
    band[i][0] = 100.0 * (first_row(n, rank) + i - 1) / (n - 1);
  }

  double change = solve(sweeps, rows, n, band, next), mean = mean_temperature(rows, n, band);
  if (rank == 0)
    printf("%d sweeps of %d x %d points: last change %.17g, mean %.17g\n", sweeps, n, n, change, mean);
  free(band);
  free(next);
  return MPI_Finalize();
}
