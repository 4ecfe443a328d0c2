// As openacc.c, for what is C++'s or OpenMP's own.
#include <algorithm>
#include <complex>
#include <cstdio>
#include <sstream>
#include <vector>

static const int n = 100;
static volatile double sink;

struct Field {
  std::vector<double> cells = std::vector<double>(n, 1.0);

  void double_on_device() {
    double *own = cells.data();
#pragma omp target teams distribute parallel for map(to: own[0:n]) // noted: 'own[0:n]' is mapped
    for (int i = 0; i < n; i++) own[i] *= 2;
  }

  void add_up() {
    for (double cell : cells) sink = sink + cell; // finds: host reads 'cells', which only the device
  }
};

static void old_values() {
  Field field, other;
  field.double_on_device();
  sink = field.cells[12]; // finds: host reads 'field.cells[12]', which only the device
  field.add_up();
  std::sort(field.cells.begin(), field.cells.end()); // finds: which only the device
  double *a = other.cells.data(), sum = 0;
#pragma omp target data map(to: a[0:n])
  {
    other.cells[5] = 3; // noted: the host wrote it
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (int i = 0; i < n; i++) sum += a[i]; // finds: device reads 'a[5]', which only the host
  }
}

static void libraries_read_old_values() {
  char word[] = "old";
  std::complex<double> roots[4];
#pragma omp target teams distribute parallel for map(to: word, roots)
  for (int i = 1; i < 3; i++) word[i] = 'x', roots[i] = i;
  std::printf("%d %p\n", 1, word);
  std::printf("%*d%% %s\n", 2, 1, word); // finds: host reads 'word', which only the device
  std::ostringstream() << roots[2]; // finds: host reads 'roots
}

static void scalar_stays_on_the_device() {
  int last = 0, same = 7;
#pragma omp target // noted: is 'firstprivate'
  for (int i = 0; i < n; i++) last = i, same = 7; // noted: the device wrote it
  sink = same;
  sink = last; // finds: host reads 'last', which only the device
}

static void races(double *a) {
  double most = 0, sum = 0, temporary;
#pragma omp target teams distribute parallel for map(tofrom: most, a[0:n])
  for (int i = 0; i < n; i++) {
    most = std::max(most, a[i] + i); // finds: race: this iteration reads 'most'
    temporary = i * 0.5; // finds: race: this iteration writes 'temporary'
    a[i] = temporary;
  }
#pragma omp target teams distribute reduction(+: sum)
  for (int i = 0; i < n; i++) {
#pragma omp parallel for
    for (int j = 0; j < n; j++) sum += j; // finds: race: this iteration reads 'sum'
  }
}

int main() {
  old_values();
  libraries_read_old_values();
  scalar_stays_on_the_device();
  races(Field().cells.data());
}
