/* Measures the runtime's own costs: a look-up in a small and a large present table, and an empty
 * region. docs/runtime.md has the command. The records are those of crates/abi. */
#include <omp.h>
#include <openacc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct site { const char *file, *function; uint32_t line, column; };
struct operand {
  const char *name;
  void *base, *holder;
  uint64_t element_bytes, dimensions, rank;
  uint32_t action, flags;
  uint64_t out[5];
};
struct kernel { struct site site; void *links[3]; void (*cpu[3])(void), *emulator; uint32_t layout, rest[11]; };
struct launch { uint64_t *arguments, argument_count, rest[12]; };
enum { STRUCTURED = 1, MUST_BE_PRESENT = 4, FLAT = 1, ROUNDS = 20000, BATCHES = 50 };

void *__gangway_begin(const struct site *, int64_t, int64_t);
void __gangway_operands(void *, struct operand *, uint64_t);
void __gangway_launch(void *, struct kernel *, struct launch *);
void __gangway_end(void *);

static void nothing(void) {}

/* Returns the nanoseconds that a statement takes in the quickest batch. `round` counts its runs. */
#define RETURN_TIME_OF(...)                                     \
  double best = 1e9;                                            \
  for (size_t round = 0; round < ROUNDS * BATCHES;) {           \
    double start = omp_get_wtime();                             \
    for (size_t end = round + ROUNDS; round < end; round++) {   \
      __VA_ARGS__                                               \
    }                                                           \
    double time = (omp_get_wtime() - start) * 1e9 / ROUNDS;     \
    best = time < best ? time : best;                           \
  }                                                             \
  return best

/* With `jump` of 1 the objects are visited in order, and with a large prime all over the place. */
static double look_up(double (*objects)[4], size_t count, size_t jump) {
  RETURN_TIME_OF(if (!acc_is_present(objects[round * jump % count], sizeof *objects)) abort(););
}

static double clause(double (*objects)[4], size_t count, size_t jump) {
  static struct site site = {"overhead.c", "clause", 1, 1};
  RETURN_TIME_OF(
    struct operand operand = {"a", objects[round * jump % count], NULL, 32, 0, 0, STRUCTURED,
                              MUST_BE_PRESENT, {0}};
    void *construct = __gangway_begin(&site, 1, acc_async_sync);
    __gangway_operands(construct, &operand, 1);
    __gangway_end(construct);
  );
}

static double region(double *a, double *b, int launches) {
  static struct kernel kernel = {{"overhead.c", "region", 1, 1}, .cpu = {nothing}, .layout = FLAT};
  RETURN_TIME_OF(
    struct operand operands[] = {{"a", a, NULL, 32, 0, 0, STRUCTURED, MUST_BE_PRESENT, {0}},
                                 {"b", b, NULL, 32, 0, 0, STRUCTURED, MUST_BE_PRESENT, {0}}};
    void *construct = __gangway_begin(&kernel.site, 1, acc_async_sync);
    __gangway_operands(construct, operands, 2);
    if (launches) __gangway_launch(construct, &kernel, &(struct launch){0});
    __gangway_end(construct);
  );
}

int main(void) {
  double(*objects)[4] = calloc(1000000, sizeof *objects);
  acc_set_device_type(acc_device_emulator);
  for (size_t count = 1000, mapped = 0; count <= 1000000; count *= 1000) {
    while (mapped < count) acc_create(objects[mapped++], sizeof *objects);
    printf("acc_is_present among %7zu: %4.0f ns in order, %4.0f ns scattered\n", count,
           look_up(objects, count, 1), look_up(objects, count, 611953));
    printf("present clause among %7zu: %4.0f ns in order, %4.0f ns scattered\n", count,
           clause(objects, count, 1), clause(objects, count, 611953));
  }
  printf("two present operands:   %5.0f ns\n", region(objects[0], objects[1], 0));
  acc_set_device_type(acc_device_host);
  printf("region on one thread:   %5.0f ns\n", region(objects[0], objects[1], 1));
  acc_set_device_type(acc_device_multicore);
  printf("region on every core:   %5.0f ns\n", region(objects[0], objects[1], 1));
}
