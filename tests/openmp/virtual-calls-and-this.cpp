//~ flags: -mp=gpu
#include "check.h"

struct Named {
  virtual int tag() const { return 1; }
};

struct Shape {
  virtual double area() const = 0;
  virtual double twice() const { return 2 * area(); }
};

struct Square : Shape {
  double side = 3;
  double area() const override { return side * side; }
};

struct Strip : Named, Shape {
  double length = 5;
  double area() const override { return length; }
};

class Histogram {
  int bins[16] = {}, used = 16;

public:
  int count(int n) {
#pragma omp target
    for (int i = 0; i < n; i++) bins[i * i % used]++;
#pragma omp target map(this->bins[0:16], used)
    for (int i = 0; i < used; i++) bins[i] *= 2;
    return bins[0];
  }
};

#pragma omp declare target
static double half(double x) { return x / 2; }
static double negated(double x) { return -x; }
#pragma omp end declare target

static double measure(const Shape *shape) {
  double total = 0;
#pragma omp target teams loop reduction(+: total)
  for (int i = 0; i < 100; i++) total += shape->twice();
  return total;
}

struct Weights {
  double scale = 5;
};

static void private_objects_are_constructed() {
  Weights one{0}, pair[2] = {{0}, {0}};
  double got[4];
#pragma omp target teams distribute parallel for private(one, pair)
  for (int i = 0; i < 4; i++) got[i] = one.scale * pair[i % 2].scale + i;
  CHECK(got[3] == 28 && one.scale == 0);
}

int main(int argc, char **) {
  private_objects_are_constructed();
  Square square;
  Strip strip;
#pragma omp target data map(to: square, strip)
  CHECK(measure(&square) == 1800 && measure(&strip) == 1000);

  Shape *made;
  double area;
#pragma omp target map(from: made)
  made = argc ? static_cast<Shape *>(new Square) : new Strip;
#pragma omp target is_device_ptr(made) map(from: area)
  area = made->area();
  CHECK_EQUAL(area, 9);

  double (*apply)(double) = argc ? half : negated;
#pragma omp target map(area)
  area = apply(area);
  CHECK_EQUAL(area, 4.5);
  CHECK_EQUAL(Histogram().count(16), 8);
}
