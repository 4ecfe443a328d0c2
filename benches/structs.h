/* The ions, sizes and check of structs.c and its twin. */
#include "bench.h"

typedef struct {
  double x, y, z;
} Vector;

typedef struct {
  Vector position, velocity;
  double charge_per_mass;
} Ion;

static const Vector FIELD = {0.3, -0.5, 0.8};
#define DT 0.01

static int structs_size(int argc, char **argv) {
  return size_arg(argc, argv, 1 << 23, 1 << 22, 50000);
}

static Ion *random_ions(int n) {
  Ion *ions = (Ion *)allocate(n * sizeof *ions);
  for (int i = 0; i < n; i++) {
    double r[7];
    for (int k = 0; k < 7; k++) r[k] = uniform();
    Ion ion = {{r[0], r[1], r[2]}, {r[3], r[4], r[5]}, r[6]};
    ions[i] = ion;
  }
  return ions;
}

/* In a uniform field, any number of steps has a closed form. */
static void check_ions(int n, const Ion *start, const Ion *end, int steps) {
  for (int i = 0; i < n; i++) {
    Ion a = start[i], b = end[i];
    double time = steps * DT, kick = a.charge_per_mass * time, drift = kick * (time + DT) / 2;
    check(b.velocity.x, a.velocity.x + kick * FIELD.x, 1e-12);
    check(b.velocity.y, a.velocity.y + kick * FIELD.y, 1e-12);
    check(b.velocity.z, a.velocity.z + kick * FIELD.z, 1e-12);
    check(b.position.x, a.position.x + time * a.velocity.x + drift * FIELD.x, 1e-12);
    check(b.position.y, a.position.y + time * a.velocity.y + drift * FIELD.y, 1e-12);
    check(b.position.z, a.position.z + time * a.velocity.z + drift * FIELD.z, 1e-12);
    check(b.charge_per_mass, a.charge_per_mass, 0);
  }
}
