#include "check.h"

enum { G = 6, W = 5, V = 70 };

#pragma acc routine seq
static int value(int g, int w, int v) { return 10000 * g + 100 * w + v; }

#pragma acc routine vector
static int fill_row(int *row, int g, int w) {
  int count = 0;
#pragma acc loop vector reduction(+: count)
  for (int v = 0; v < V; v++) row[v] += value(g, w, v), count += 1;
  return count;
}

#pragma acc routine worker
static void fill_plane(int (*plane)[V], int *counts, int g) {
#pragma acc loop worker
  for (int w = 0; w < W; w++) counts[w] = fill_row(plane[w], g, w);
}

static void fill(int (*cube)[W][V], int (*counts)[W]);
#pragma acc routine(fill) gang
static void fill(int (*cube)[W][V], int (*counts)[W]) {
#pragma acc loop gang
  for (int g = 0; g < G; g++) fill_plane(cube[g], counts[g], g);
}

int main(void) {
  static int cube[G][W][V], counts[G][W];
#pragma acc parallel num_gangs(4) num_workers(2) vector_length(32) copy(cube, counts)
  fill(cube, counts);
  /* On the host, the same routines are plain functions. */
  fill(cube, counts);
  for (int g = 0; g < G; g++)
    for (int w = 0; w < W; w++)
      for (int v = 0; v < V; v++) CHECK(cube[g][w][v] == 2 * value(g, w, v) && counts[g][w] == V);
}
