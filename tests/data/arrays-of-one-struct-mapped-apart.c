#include "check.h"

enum { n = 40 };
typedef struct { double a[n], b[n]; int count; } Fields;
static Fields global;

static void through_a_pointer(Fields *p) {
#pragma acc data copyin(p->a[0:n]) copy(p->b)
#pragma acc kernels
  for (int i = 0; i < p->count; i++) p->b[i] += p->a[i] + p->a[3];
}

int main(void) {
  Fields local = {.count = n};
  for (int i = 0; i < n; i++) local.a[i] = i, local.b[i] = 100;
  global = local;
#pragma acc parallel loop copyin(global.a) copy(global.b)
  for (int i = 0; i < global.count; i++) global.b[i] += global.a[i] + global.a[1];
  CHECK(global.b[0] == 101 && global.b[n - 1] == 140);

  // The other array has no clause.
#pragma acc parallel loop copyin(local.a)
  for (int i = 0; i < local.count; i++) local.b[i] += local.a[i];
  through_a_pointer(&local);
  CHECK(local.b[0] == 103 && local.b[n - 1] == 181);
}
