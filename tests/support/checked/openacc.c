/* One mistake to a function. A comment `finds: TEXT` stands at each line that is to be reported,
   and `noted: TEXT` at a line that a note must name. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 100 };
static volatile double sink;
static double scale = 1;
#pragma acc declare copyin(scale)

static double *ramp(int n) {
  double *a = malloc(n * sizeof *a);
  for (int i = 0; i < n; i++) a[i] = i;
  return a;
}

static void host_reads_old_value(void) {
  static float grid[8][N];
#pragma acc data copy(grid) // noted: 'grid' is mapped
  {
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < 8; i++)
      for (int j = 0; j < N; j++) grid[i][j] = 1; // noted: the device wrote it
    for (int j = 7; j < N; j++) sink = grid[3][j]; // finds: host reads 'grid[3][7]', which only the device
  }
}

static void device_reads_old_value(double *a, double *b) {
#pragma acc data copyin(a[0:N]) copyout(b[0:N])
  {
    a[42] = -1; // noted: the host wrote it
    scale = 2;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
      double own = a[i]; // finds: device reads 'a[42]', which only the host
      b[i] = own * scale; // finds: device reads 'scale', which only the host
    }
  }
}

static void library_changes_host(double *a, double *b) {
#pragma acc data copyin(a[0:N]) copyout(b[0:N])
  {
    sscanf("0.5", "%lf", &a[9]); // noted: passed it to a function
#pragma acc parallel loop
    for (int i = 0; i < N; i++) b[i] = a[i]; // finds: device reads 'a[9]', which only the host
    sscanf("0.25", "%lf", &b[3]);
#pragma acc parallel loop
    for (int i = 0; i < N; i++) b[i] += 1; // finds: device reads 'b[3]', which only the host
  }
}

static void change_is_dropped(double *a, double *b) {
#pragma acc parallel loop copyin(a[0:N])
  for (int i = 0; i < N; i++) a[i] += 1;
#pragma acc parallel loop copyin(a[0:N]) copyout(b[0:N])
  for (int i = 0; i < N; i++) b[i] = a[i]; // finds: 'a[0]', which lacks a change
}

static void change_is_overwritten(double *a) {
#pragma acc data copy(a[0:N])
  a[3] = 77;
  sink = a[3]; // finds: 'a[3]', whose new value an older one
}

static void update_is_too_wide(double *a) {
#pragma acc data copy(a[0:N])
  for (int step = 0; step < 2; step++) {
#pragma acc parallel loop
    for (int i = 1; i < N; i++) a[i] += 1; // finds: 'a[1]', whose new value an older one from the host
    a[0] = step + 1;
#pragma acc update device(a[0:N]) // noted: was copied over it
  }
}

static void undone_change_is_read_on_both_sides(double *a, double *b) {
#pragma acc data copyin(a[0:N]) create(b[0:N])
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] = -1; // noted: the device wrote it
#pragma acc update device(a[0:N]) // noted: was copied over it
#pragma acc parallel loop async
    for (int i = 0; i < N; i++) b[i] = a[i];
#pragma acc wait
  }
  sink = a[4]; // finds: 'a[4]', whose new value an older one from the host
}

static void unset(double *a, double *b) {
#pragma acc parallel loop copyout(a[0:N]) // noted: 'a[0:N]' is mapped
  for (int i = 0; i < N; i++) a[i] += 1; // finds: reads 'a[0]' before anything has written it
#pragma acc parallel loop copyout(b[0:N])
  for (int i = 1; i < N; i++) b[i] = 1;
  sink = b[0]; // finds: 'b[0]', which was copied back though nothing
  double step = 3;
#pragma acc parallel loop private(step) copyout(b[0:N])
  for (int i = 0; i < N; i++) b[i] = i % 2 ? step : 0; // finds: reads 'step' before anything
}

static void outside(double *a, double *b) {
#pragma acc parallel loop copyin(a[1:N - 1]) copyout(b[0:N - 1]) // noted: 'b[0:N - 1]' is mapped
  for (int i = 0; i < N; i++) {
    double own = a[i]; // finds: reads 'a[0]', which is out of bounds
    b[i] = own; // finds: writes 'b[99]', which is out of bounds
  }
  int *raw = acc_malloc(N * sizeof *raw); // noted: is allocated
#pragma acc parallel loop deviceptr(raw)
  for (int i = 0; i <= N; i++) raw[i] = i; // finds: writes 'raw[100]', which is out of bounds
  sink = raw[5]; // finds: host reads 'raw[5]', which is in the device's memory
  acc_memcpy_from_device(b, raw, 101 * sizeof *raw); // finds: out of bounds
  acc_free(raw); // noted: it is freed
#pragma acc serial deviceptr(raw)
  for (int i = 0; i < N; i++) raw[i] = 0; // finds: writes 'raw[0]' after it was freed
}

static void unmapped(double *a) {
  double *own = acc_copyin(a, N * sizeof *a);
#pragma acc exit data delete(a[0:N]) // noted: it is unmapped
#pragma acc parallel loop deviceptr(own)
  for (int i = 0; i < N; i++) own[i] = 0; // finds: writes 'own[0]' after it was unmapped
}

static void shallow_copy(double *a) {
  struct { int n; double *values; } rows[2] = {{N / 2, a}, {N / 2, a + N / 2}};
#pragma acc parallel loop copyin(rows)
  for (int r = 0; r < 2; r++) rows[r].values[4] = 0; // finds: 'rows[0].values[4]', which is not in the device's
}

static void missing_waits(double *a, double *b) {
  double sum = 0;
#pragma acc parallel loop copy(a[0:N]) reduction(+: sum) async(1) // noted: the copy is queued
  for (int i = 0; i < N; i++) sum += a[i]++;
  sink = a[8]; // finds: host reads 'a[8]' while queue 1
  sink = sum; // finds: host reads 'sum' while queue 1
#pragma acc wait
#pragma acc data copyin(a[0:N]) create(b[0:N])
  {
#pragma acc parallel loop async(1)
    for (int i = 0; i < N; i++) a[i] = 2; // noted: queue 1 is writing it
#pragma acc parallel loop async(2)
    for (int i = 0; i < N; i++) b[i] = a[i]; // finds: reads 'a[0]' while queue 1 may still be writing
#pragma acc update self(b[0:N]) // finds: copies back 'b[0:N]' while queue 2
#pragma acc wait
#pragma acc update device(b[0:N]) async(3)
    b[1] = 9; // finds: host writes 'b[1]' while queue 3
#pragma acc wait
  }
#pragma acc enter data copyin(a[0:N]) async(4)
#pragma acc parallel loop present(a[0:N]) async(4)
  for (int i = 0; i < N; i++) a[i] = -i;
#pragma acc exit data copyout(a[0:N]) // finds: copies back 'a[0:N]' while queue 4
#pragma acc wait
}

static void races(double *a, double *b) {
  double sum = 0, most = 0, work[2];
  int counts[4] = {0}, next = 0;
  struct { double total; int unused; } tally = {0, 0};
#pragma acc parallel loop copyin(a[0:N]) // noted: lets the iterations run
  for (int i = 0; i < N; i++) {
    sum += a[i]; // finds: race: this iteration reads 'sum'
    if (a[i] > most) most = a[i]; // finds: race: this iteration reads 'most'
    tally.total += a[i]; // finds: race: this iteration reads 'tally.total'
  }
#pragma acc parallel loop copyout(b[0:N])
  for (int i = 0; i < N; i++) {
    counts[i % 4]++; // finds: race: this iteration reads 'counts[0]'
    b[next++] = i; // finds: race: this iteration reads 'next'
  }
#pragma acc parallel loop create(work) copyin(a[0:N]) copyout(b[0:N])
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < 2; k++) work[k] = a[i] + k; // finds: race: this iteration writes 'work[0]'
    b[i] = work[i % 2];
  }
#pragma acc kernels loop independent copy(a[0:N])
  for (int i = 0; i < N - 1; i++) a[i] = a[i + 1]; // finds: race: this iteration writes 'a[1]', which another reads
#pragma acc parallel loop gang copyin(a[0:N]) copyout(b[0:N])
  for (int i = 0; i < N; i++) {
    double row = 0;
#pragma acc loop vector
    for (int j = 0; j < 4; j++) row += a[j]; // finds: race: this iteration reads 'row'
    b[i] = row;
  }
  sink = sum + most + tally.total + counts[0] + next;
}

int main(void) {
  host_reads_old_value();
  device_reads_old_value(ramp(N), ramp(N));
  library_changes_host(ramp(N), ramp(N));
  change_is_dropped(ramp(N), ramp(N));
  change_is_overwritten(ramp(N));
  update_is_too_wide(ramp(N));
  undone_change_is_read_on_both_sides(ramp(N), ramp(N));
  unset(ramp(N), ramp(N));
  outside(ramp(N), ramp(N));
  unmapped(ramp(N));
  shallow_copy(ramp(N));
  missing_waits(ramp(N), ramp(N));
  races(ramp(N), ramp(N));
}
