#include "check.h"

typedef struct { int n; double *values, *other; } Vector;

int main(void) {
  double *values = ramp(200), *other = ramp(200);
  Vector v = {200, values, other}, *p = &v;
#pragma acc enter data copyin(other[0:200])
#pragma acc enter data copyin(p[0:1], p->values[0:p->n])
#pragma acc enter data attach(p->other)
#pragma acc parallel loop present(p[0:1])
  for (int i = 0; i < 200; i++) p->values[i] += p->other[p->n - 1 - i];
#pragma acc exit data detach(p->other)
#pragma acc exit data copyout(p->values[0:p->n])
#pragma acc exit data copyout(p[0:1]) delete(other[0:200])
  CHECK(v.values == values && v.other == other);
  for (int i = 0; i < 200; i++) CHECK_EQUAL(values[i], 199);
}
