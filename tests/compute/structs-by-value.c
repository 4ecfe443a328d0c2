/* x86-64 passes each of these in its own way. */
#include "check.h"

typedef struct { float x, y; } Pair;
typedef struct { double weight; char tag; } Mixed;
typedef struct { double v[5]; } Large;

static Pair swap(Pair p) { return (Pair){p.y, p.x}; }
static Large scale(Large large, Mixed by) {
  for (int k = 0; k < 5; k++) large.v[k] *= by.weight + by.tag;
  return large;
}

int main(void) {
  static Pair pairs[100];
  static Large out[100];
  Large seed = {{1, 2, 3, 4, 5}};
#pragma acc parallel loop copyout(pairs, out)
  for (int i = 0; i < 100; i++) {
    pairs[i] = swap((Pair){i, -i});
    out[i] = scale(seed, (Mixed){i, 1});
  }
  for (int i = 0; i < 100; i++) CHECK(pairs[i].x == -i && out[i].v[4] == 5 * (i + 1));
}
