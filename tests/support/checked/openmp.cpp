// As openacc.c, for C++ and OpenMP.
#include <omp.h>
#include <vector>

static const int n = 100;
static volatile double sink;

struct Field {
  std::vector<double> cells = std::vector<double>(n, 1.0);
  double *data = cells.data();

  void double_on_device() {
    double *own = data;
#pragma omp target teams distribute parallel for map(to: own[0:n]) // noted: 'own[0:n]' is mapped
    for (int i = 0; i < n; i++) own[i] *= 2;
  }
};

static void old_values() {
  Field field, other;
  field.double_on_device();
  sink = field.cells[12]; // finds: host reads 'field.cells[12]', which only the device
  double *a = other.data, sum = 0;
#pragma omp target data map(to: a[0:n])
  {
    other.cells[5] = 3; // noted: the host wrote it
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (int i = 0; i < n; i++) sum += a[i]; // finds: device reads 'a[5]', which only the host
  }
}

static void memory(double *a) {
#pragma omp target teams distribute parallel for map(from: a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2; // finds: reads 'a[0]' before anything has written it
#pragma omp target teams distribute parallel for map(from: a[0:n / 2])
  for (int i = 0; i < n; i++) a[i] = 0; // finds: writes 'a[50]', which is out of bounds
  auto *raw = static_cast<int *>(omp_target_alloc(n * sizeof(int), 0));
  omp_target_free(raw, 0); // noted: it is freed
#pragma omp target teams distribute parallel for is_device_ptr(raw)
  for (int i = 0; i < n; i++) raw[i] = i; // finds: writes 'raw[0]' after it was freed
}

static void missing_waits(double *a, double *b) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:n]) nowait // noted: the copy is queued
  for (int i = 0; i < n; i++) a[i] = 5;
  sink = a[2]; // finds: host reads 'a[2]' while a construct with 'nowait'
#pragma omp taskwait
  sink = a[3];
#pragma omp target data map(tofrom: a[0:n], b[0:n])
  {
#pragma omp target teams distribute parallel for nowait
    for (int i = 0; i < n; i++) a[i] = 6;
#pragma omp target teams distribute parallel for nowait
    for (int i = 0; i < n; i++) b[i] = a[i]; // finds: reads 'a[0]' while a construct with 'nowait'
#pragma omp taskwait
  }
}

static void races(double *a, double *b) {
  double sum = 0, temporary;
  int bins[4] = {};
#pragma omp target teams distribute parallel for map(tofrom: sum, a[0:n], b[0:n])
  for (int i = 0; i < n; i++) {
    sum += i; // finds: race: this iteration reads 'sum'
    temporary = i * 0.5; // finds: race: this iteration writes 'temporary'
    b[i] = temporary;
    bins[i % 4] += 1; // finds: race: this iteration reads 'bins[0]'
    if (i > 0) a[i] = a[i - 1] + 1; // finds: race: this iteration reads 'a[1]', which another writes
  }
}

int main() {
  Field fields[5];
  old_values();
  memory(fields[0].data);
  missing_waits(fields[1].data, fields[2].data);
  races(fields[3].data, fields[4].data);
}
