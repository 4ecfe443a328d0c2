/* What looks like a mistake and is none. */
#include "check.h"
#include <openacc.h>
#include <string.h>

enum { N = 200 };
struct flags { unsigned low : 3, high : 5; char letter; double value; };
void overwrite_unseen(double *a, int n);

static void scratch(double *a) {
#pragma acc parallel loop copyin(a[0:N])
  for (int i = 0; i < N; i++) a[i] = -1;
}

static double with_scratch_on_the_stack(void) {
  double own[N], sum = 0;
  memset(own, 0, sizeof own);
  for (int i = 0; i < N; i++) sum += own[i];
  scratch(own);
  return sum;
}

static void host_gets_new_values(void) {
  double *a = ramp(N), *b = ramp(N);
  scratch(a);
  memcpy(a, b, N * sizeof *a);
  CHECK_EQUAL(a[7], 7);
  scratch(a);
  overwrite_unseen(a, N);
  CHECK_EQUAL(a[8], 8);
  scratch(a);
  FILE *file = fmemopen(b, N * sizeof *b, "r");
  CHECK(fread(a, sizeof *a, N, file) == N && a[9] == 9);
  for (int round = 0; round < 3; round++) {
    double *zeros = calloc(N, sizeof *zeros);
    CHECK_EQUAL(zeros[1] + with_scratch_on_the_stack(), 0);
    scratch(zeros);
    free(zeros);
  }
}

static void iterations_keep_apart(double *a) {
  char marks[N];
  struct flags made[N], copies[N];
  int found = 0, count = 0, only = 0, sums[3] = {0};
  double temporary, total = 0;
#pragma acc parallel loop copyin(a[0:N]) copyout(marks, copies) create(made) copy(found, count, only) reduction(+: sums)
  for (int i = 0; i < N; i++) {
    temporary = 2 * a[i];
    marks[i] = temporary > 9;
    made[i].low = 1, made[i].high = 2, made[i].letter = 'x', made[i].value = temporary;
    copies[i] = made[i];
    if (i % 2) found = 1;
    if (i == 17) only = i;
    sums[i % 3]++;
#pragma acc atomic
    count++;
  }
  struct flags last = copies[N - 1];
  CHECK(marks[5] && found && only == 17 && count == N && sums[0] == 67 && last.high == 2);
#pragma acc parallel num_gangs(4) copyin(a[0:N]) copy(total)
  {
    double own = 0;
#pragma acc loop gang
    for (int i = 0; i < N; i++) own += a[i];
#pragma acc atomic
    total += own;
  }
#pragma acc kernels copy(a[0:N])
  for (int i = 1; i < N; i++) total += a[i] += a[i - 1];
  CHECK_EQUAL(a[N - 1], N * (N - 1) / 2);
}

static void queues_are_ordered(double *a, double *b) {
#pragma acc data copy(a[0:N], b[0:N])
  {
    for (int half = 0; half < 2; half++) {
#pragma acc parallel loop async(half)
      for (int i = half; i < N; i += 2) a[i] = b[0] + i;
    }
#pragma acc wait(0) async(1)
#pragma acc parallel loop wait(1) async(2)
    for (int i = 0; i < N; i++) b[i] = a[N - 1 - i];
#pragma acc update self(b[0:N / 2]) async(2)
    while (!acc_async_test(2)) {}
    CHECK_EQUAL(b[0], N - 1);
  }
}

static void pointer_is_attached_by_hand(double *a) {
  struct { double *values; int count; } rows[2] = {{a, 0}, {a, 0}};
#pragma acc data copyin(rows, a[0:N])
  {
#pragma acc parallel loop
    for (int r = 0; r < 2; r++) rows[r].values = a, rows[r].count = N;
    CHECK(rows[0].values == a);
  }
  CHECK(rows[1].values == a);
}

static void split(double x, double *whole, double *rest) { *whole = (int)x, *rest = x - *whole; }

static void each_trial_starts_afresh(double *a) {
  double whole, rest, *from_one = a - 1;
#pragma acc data copy(from_one[1:N])
  for (int trial = 0; trial < 2; trial++) {
#pragma acc update device(a[0:N])
#pragma acc parallel loop
    for (int i = 0; i < N; i++) split(a[i] + 1.5, &whole, &rest), a[i] = whole + rest;
  }
  CHECK_EQUAL(a[1], 2.5);
}

int main(void) {
  each_trial_starts_afresh(ramp(N));
  pointer_is_attached_by_hand(ramp(N));
  host_gets_new_values();
  iterations_keep_apart(ramp(N));
  queues_are_ordered(ramp(N), ramp(N));
}
