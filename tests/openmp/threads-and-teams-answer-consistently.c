// Whatever tells threads or teams apart sees a team of one thread, and no race.
//~ flags: -mp=gpu
#include "check.h"
#include <omp.h>

enum { N = 5000, TEAMS = 6 };

static int my_slot(void) { return omp_get_thread_num(); }

#pragma omp declare target
static int shared_with_host(const int *values) {
  int sum = 0;
#pragma omp parallel for reduction(+: sum) schedule(static, 8)
  for (int i = 0; i < N; i++) sum += values[i];
  return sum;
}
#pragma omp end declare target

static int values[N];

static void teams(void) {
  int by_team[TEAMS] = {0}, count = 0, visits = 0;
#pragma omp target teams distribute num_teams(TEAMS) map(tofrom: count)
  for (int i = 0; i < N; i++) {
    by_team[omp_get_team_num()] += values[i];
    if (i == 0) count = omp_get_num_teams();
  }
  CHECK_EQUAL(count, TEAMS);
  for (int team = 1; team < TEAMS; team++) {
    CHECK(by_team[team] > 0);
    by_team[0] += by_team[team];
  }
  CHECK_EQUAL(by_team[0], shared_with_host(values));

#pragma omp target teams num_teams(TEAMS) reduction(+: visits)
  visits++;
  CHECK_EQUAL(visits, TEAMS);
}

static void threads(void) {
  int slots[64] = {0}, seen[N], next = 0, sum = 0, twice[N];
#pragma omp target parallel for num_threads(64) //~ info: one thread
  for (int i = 0; i < N; i++) slots[my_slot()] += values[i];
  for (int slot = 1; slot < 64; slot++) slots[0] += slots[slot];
  CHECK_EQUAL(slots[0], shared_with_host(values));

#pragma omp target teams distribute parallel for map(tofrom: next)
  for (int i = 0; i < N; i++) {
#pragma omp critical
    seen[next++] = i;
  }
  CHECK_EQUAL(next, N);
  for (int i = 0; i < N; i++) sum += seen[i];
  CHECK_EQUAL(sum, N * (N - 1) / 2);

#pragma omp target map(tofrom: sum)
#pragma omp parallel
  {
    int scratch[4];
#pragma omp for
    for (int i = 0; i < N; i++) {
      for (int k = 0; k < 4; k++) scratch[(i + k) % 4] = i;
      twice[i] = scratch[values[i] % 4] * 2;
    }
#pragma omp barrier
#pragma omp single
    sum = shared_with_host(values);
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(twice[i], 2 * i);
  CHECK_EQUAL(sum, slots[0]);
}

static void tasks(void) {
  int shared = 0, kept = 0;
#pragma omp target parallel map(tofrom: shared, kept)
#pragma omp single
  {
    int own = 1;
#pragma omp task
    {
      own += 10;
      shared = own;
    }
#pragma omp taskwait
    kept = own;
  }
  CHECK_EQUAL(shared, 11);
  CHECK_EQUAL(kept, 1);
}

int main(void) {
  for (int i = 0; i < N; i++) values[i] = i % 7 + 1;
  teams();
  threads();
  tasks();
}
