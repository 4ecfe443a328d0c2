#include "check.h"

/* The variable's first value takes part. */
#define REDUCE(type, clause, first, update) \
  do { \
    type r = first; \
    _Pragma(clause) for (int i = 0; i < 2500; i++) update; \
    type got = r; \
    r = first; \
    for (int i = 0; i < 2500; i++) update; \
    CHECK_EQUAL(got, r); \
  } while (0)

int main(void) {
  REDUCE(int, "acc parallel loop reduction(+: r)", 5, r += i);
  REDUCE(unsigned char, "acc parallel loop reduction(+: r)", 5, r += i);
  REDUCE(long, "acc parallel loop reduction(+: r)", 1L << 50, r += (long)i << 30);
  REDUCE(float, "acc parallel loop reduction(+: r)", 0.5f, r += i % 4);
  REDUCE(double, "acc parallel loop reduction(*: r)", 3, r *= i % 100 ? 1 : 2);
  REDUCE(unsigned, "acc parallel loop reduction(*: r)", 3, r *= 2 * i + 1);
  REDUCE(double, "acc parallel loop reduction(max: r)", -1e9, r = fmax(r, -5 - i));
  REDUCE(int, "acc parallel loop reduction(max: r)", -99999, r = r > -i - 3 ? r : -i - 3);
  REDUCE(unsigned, "acc parallel loop reduction(max: r)", 0, r = r > i * 1000000u ? r : i * 1000000u);
  REDUCE(float, "acc parallel loop reduction(min: r)", 1e9f, r = fminf(r, 7 + i));
  REDUCE(short, "acc parallel loop reduction(min: r)", -1, r = r < i ? r : i);
  REDUCE(unsigned, "acc parallel loop reduction(&: r)", ~1u, r &= ~(1u << i % 9 * 2));
  REDUCE(long, "acc parallel loop reduction(|: r)", 1, r |= 1L << (i % 5 + 40));
  REDUCE(int, "acc parallel loop reduction(^: r)", 1, r ^= i * 31);
  REDUCE(int, "acc parallel loop reduction(&&: r)", 1, r = r && i != 1234);
  REDUCE(_Bool, "acc parallel loop reduction(&&: r)", 1, r = r && i >= 0);
  REDUCE(char, "acc parallel loop reduction(||: r)", 0, r = r || i == 2499);
  REDUCE(int, "acc serial loop reduction(+: r)", 5, r += i);
  REDUCE(int, "acc kernels loop reduction(+: r)", 5, r += i);
}
