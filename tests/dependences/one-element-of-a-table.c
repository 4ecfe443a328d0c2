// An element that the whole region shares is found by the host, so its pointers can be told apart.
#include "check.h"

enum { N = 300, LEVELS = 3 };
typedef struct {
  int n;
  double *u;
} Level;

static void restrict_to(const Level *levels, int l) {
#pragma acc kernels //~ info: implicit copy(levels[...].u)
  for (int i = 0; i < levels[l].n; i++) //~ info: gang
    levels[l].u[i] = levels[l - 1].u[2 * i];
}

static void in_turn(double **u, int step) {
#pragma acc kernels
  for (int i = 1; i < N; i++) u[1 - step % 2][i] = u[step % 2][i - 1]; //~ info: gang
}

static void index_set_on_the_device(double **u) {
  int row = 0;
#pragma acc data copyin(row)
  {
#pragma acc serial
    row = 1;
#pragma acc kernels
    for (int i = 0; i < N; i++) u[row][i] = -i;
  }
}

static void guarded(double **u, int row) {
#pragma acc kernels
  for (int i = 0; i < N; i++)
    if (row >= 0) u[row][i] = 7;
}

static void table_changes(double **u, int row, int rows) {
#pragma acc kernels
  {
    double *own = u[row];
    for (int j = 0; j < rows; j++) u[j] = u[rows - 1];
    for (int i = 0; i < N; i++) u[row][i] += 1;
    u[row] = own;
  }
}

int main(int argc, char **argv) {
  (void)argv;
  Level levels[LEVELS];
  for (int l = 0; l < LEVELS; l++) levels[l] = (Level){N >> l, ramp(N >> l)};
  double *want = ramp(N);
  for (int l = argc; l < LEVELS; l++) restrict_to(levels, l);
  for (int i = 0; i < N / 4; i++) CHECK_EQUAL(levels[2].u[i], want[4 * i]);

  double *u[2] = {ramp(N), ramp(N)};
#pragma acc data copy(u[0:2][0:N])
  for (int step = 0; step < 3 + argc; step++) in_turn(u, step);
  for (int i = 4; i < N; i++) CHECK_EQUAL(u[0][i], want[i - 4]);

#pragma acc data copy(u[0:2][0:N])
  {
    index_set_on_the_device(u);
    guarded(u, -1000000000 * argc);
    table_changes(u, argc - 1, argc + 1);
  }
  for (int i = 4; i < N; i++) {
    CHECK_EQUAL(u[0][i], want[i - 4]);
    CHECK_EQUAL(u[1][i], 1 - i);
  }
}
