#include "check.h"

enum { G = 5, W = 7, V = 45 };

int main(void) {
  static int cube[G][W][V], rows[G][W], planes[G];
#pragma acc parallel num_gangs(3) num_workers(4) vector_length(32) copy(cube, rows, planes)
  {
#pragma acc loop gang
    for (int g = 0; g < G; g++) { //~ info: gang
      planes[g] += 1;
#pragma acc loop worker
      for (int w = 0; w < W; w++) {
        /* Once for each worker, and its lanes see the value. */
        int before = rows[g][w]++ + 100 * g + w;
#pragma acc loop vector
        for (int v = 0; v < V; v++) cube[g][w][v] += before + 1000 * v; //~ info: vector
      }
      planes[g] += 10;
    }
  }
  for (int g = 0; g < G; g++) {
    CHECK_EQUAL(planes[g], 11);
    for (int w = 0; w < W; w++) {
      CHECK_EQUAL(rows[g][w], 1);
      for (int v = 0; v < V; v++) CHECK_EQUAL(cube[g][w][v], 100 * g + w + 1000 * v);
    }
  }
}
