//~ flags: -mp=gpu
// A parallel block that shares out its work by thread number has many threads, unless they meet.
#include "check.h"
#include <omp.h>

enum { n = 5000, teams = 3, threads = 40 };

static int own_number(void) { return omp_get_thread_num(); }

static void share(int *counts) {
#pragma omp for
  for (int i = 0; i < n; i++) counts[i]++;
}

int main(void) {
  static int counts[n];
  int has_device = omp_get_num_devices() > 0, total = 0, limit = threads, base = 7;
#pragma omp target teams num_teams(teams) thread_limit(limit) reduction(+: total)
#pragma omp parallel reduction(+: total) firstprivate(base)
  {
    int first = omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
    for (int i = first; i < n; i += omp_get_num_teams() * omp_get_num_threads()) counts[i]++;
    total += base++ == 7 && own_number() == omp_get_thread_num();
  }
  CHECK_EQUAL(total, has_device ? teams * threads : teams);

  total = 0;
#pragma omp target parallel num_threads(8) map(total)
  {
#pragma omp atomic
    total += 1 << omp_get_thread_num();
  }
  CHECK_EQUAL(total, has_device ? 255 : 1);

#pragma omp target parallel num_threads(8) map(total)
  {
    share(counts);
    if (omp_get_thread_num() == 0) total = omp_get_num_threads();
  }
  CHECK_EQUAL(total, 1);
  for (int i = 0; i < n; i++) CHECK_EQUAL(counts[i], 2);
}
