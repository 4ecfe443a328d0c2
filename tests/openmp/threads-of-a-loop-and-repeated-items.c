//~ flags: -mp=gpu
#include "check.h"
#include <omp.h>
#include <stdlib.h>

enum { n = 5000, rows = 5, length = 8 };

static void each_thread_has_its_own_slot(void) {
  long parts[4][16] = {{0}}, sum = 0;
  int owner[n], threads = 0, offset = 1;
#pragma omp target teams distribute parallel for num_teams(4) num_threads(16) reduction(+: sum) firstprivate(offset) map(threads)
  for (int i = 0; i < n; i++) { //~^ info: each thread takes a block
    parts[omp_get_team_num()][omp_get_thread_num()] += i + offset;
    owner[i] = omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
    sum += i;
    if (i == 0) threads = omp_get_num_teams() * omp_get_num_threads();
  }
  CHECK(threads == 64 && owner[0] == 0 && owner[n - 1] == 63 && sum == n * (n - 1) / 2);
  for (int i = 0; i < n; i++) parts[owner[i] / 16][owner[i] % 16] -= i + 1;
  for (int t = 0; t < 64; t++) CHECK(parts[t / 16][t % 16] == 0);

  int counts[7] = {0};
#pragma omp target parallel for collapse(2) num_threads(7)
  for (int i = 0; i < 14; i++)
    for (int j = 0; j < 3; j++) counts[omp_get_thread_num()]++;
  for (int t = 0; t < 7; t++) CHECK(counts[t] == 6);
}

static void the_first_thread_gets_work_from_a_short_loop(void) {
  int first = -1;
#pragma omp target teams distribute parallel for num_teams(4) num_threads(16) map(first)
  for (int i = 0; i < rows; i++)
    if (omp_get_team_num() == 0 && omp_get_thread_num() == 0) first = i;
  CHECK(first == 0);
}

typedef struct { int count, *values; } Row;
#pragma omp declare mapper(Row row) map(row, row.values[0:row.count])

static void items_for_each_element(void) {
  Row all[rows], *some = all;
  int *bare[rows];
  for (int r = 0; r < rows; r++) all[r] = (Row){length, bare[r] = calloc(length, sizeof(int))};
#pragma omp target teams loop map(to: bare) map(iterator(r = 0:rows:2), tofrom: bare[r][0:length])
  for (int r = 0; r < rows; r += 2) bare[r][1] = r;
#pragma omp target map(all)
  for (int r = 0; r < rows; r++) all[r].values[2] = all[r].values[1] + 1;
#pragma omp target enter data map(to: some[1:3])
#pragma omp target
  for (int r = 1; r < 4; r++) some[r].values[3] = 7;
#pragma omp target update from(iterator(long r = 3:1:-1): bare[r][3:1])
  CHECK(bare[4][2] == 5 && bare[2][3] == 7 && bare[1][3] == (omp_get_num_devices() ? 0 : 7));
#pragma omp target exit data map(from: some[1:3])
  CHECK(bare[1][3] == 7 && all[1].values == bare[1]);
  CHECK(!omp_get_num_devices() || !omp_target_is_present(bare[1], 0));
}

static void a_chain_stays_in_order(void) {
  static int a[n];
  int last = 0, host = omp_get_initial_device();
#pragma omp target data map(a)
  {
    for (int step = 0; step < 50; step++) {
#pragma omp target teams loop nowait depend(inout: a)
      for (int i = 0; i < n; i++) a[i] = a[i] * 3 % 1000 + 1;
    }
#pragma omp target update from(a) nowait depend(inout: a)
#pragma omp target nowait depend(in: a) device(host) map(from: last)
    last = a[n - 1];
#pragma omp taskwait
  }
  int expected = 0;
  for (int step = 0; step < 50; step++) expected = expected * 3 % 1000 + 1;
  CHECK(last == expected);
}

static void add_in_any_order(int *values) {
#pragma omp parallel for schedule(dynamic, 3)
  for (int i = 0; i < length; i++) values[i] += i;
}

static void tasks_and_schedules(void) {
  int sum = 0, values[length] = {0};
#pragma omp taskgroup task_reduction(+: sum)
  {
#pragma omp target in_reduction(+: sum) nowait
    {
      add_in_any_order(values);
#pragma omp tile sizes(2)
      for (int i = 0; i < length; i++) sum += values[i];
    }
#pragma omp task in_reduction(+: sum)
    sum += 100;
  }
  CHECK(sum == 128);
}

static void an_allocator_of_the_host(void) {
  omp_alloctrait_t aligned = {omp_atk_alignment, 256};
  omp_allocator_handle_t own = omp_init_allocator(omp_default_mem_space, 1, &aligned);
  void *memory = omp_alloc(8, own);
  CHECK(memory && (size_t)memory % 256 == 0);
  omp_free(memory, own);
}

int main(void) {
  an_allocator_of_the_host();
  each_thread_has_its_own_slot();
  the_first_thread_gets_work_from_a_short_loop();
  items_for_each_element();
  a_chain_stays_in_order();
  tasks_and_schedules();
}
