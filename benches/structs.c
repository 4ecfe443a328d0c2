/* One step of ions in an electric field, in place in an array of 56-byte structs.
   Bound by memory bandwidth: 104 bytes per ion. */
#include "structs.h"

static void push(int n, Ion *ions, Vector field, double dt) {
#if defined USE_OMP
#pragma omp target teams distribute parallel for
#elif defined USE_OMP_HOST
#pragma omp parallel for
#else
#pragma acc parallel loop present(ions[0:n])
#endif
  for (int i = 0; i < n; i++) {
    double kick = ions[i].charge_per_mass * dt;
    ions[i].velocity.x += kick * field.x;
    ions[i].velocity.y += kick * field.y;
    ions[i].velocity.z += kick * field.z;
    ions[i].position.x += dt * ions[i].velocity.x;
    ions[i].position.y += dt * ions[i].velocity.y;
    ions[i].position.z += dt * ions[i].velocity.z;
  }
}

int main(int argc, char **argv) {
  int n = structs_size(argc, argv);
  Ion *start = random_ions(n), *ions = allocate(n * sizeof *ions);
  memcpy(ions, start, n * sizeof *ions);
  Timer t = {0};
#ifdef USE_OMP
#pragma omp target data map(tofrom: ions[0:n])
#else
#pragma acc data copy(ions[0:n])
#endif
  while (again(&t)) push(n, ions, FIELD, DT);

  check_ions(n, start, ions, t.runs);
  report("structs", median(&t));
}
