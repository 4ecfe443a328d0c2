#include "check.h"

typedef struct {
  int tag;
  float weight;
  double position[2], speed[2];
  int bounces;
} Ball;

int main(void) {
  enum { N = 1000 };
  static Ball balls[N];
  for (int i = 0; i < N; i++) balls[i] = (Ball){i, 2, {i, -i}, {3, 4}, 7};
  double weight = 0;
#pragma acc parallel loop reduction(+: weight)
  for (int i = 0; i < N - 1; i++) { //~ info: 'balls' moved through shared memory
    weight += balls[i].weight;
    for (int axis = 0; axis < 2; axis++) balls[i].position[axis] += balls[i].speed[axis];
    if (balls[i].position[0] > 500) balls[i].speed[0] = -1, balls[i].bounces++;
  }
  CHECK_EQUAL(weight, 2 * (N - 1));
  for (int i = 0; i < N; i++) {
    int moves = i < N - 1, bounces = moves && i + 3 > 500;
    CHECK(balls[i].tag == i && balls[i].weight == 2 && balls[i].bounces == 7 + bounces);
    CHECK(balls[i].position[0] == i + 3 * moves && balls[i].position[1] == -i + 4 * moves);
    CHECK(balls[i].speed[0] == (bounces ? -1 : 3) && balls[i].speed[1] == 4);
  }
}
