#include "check.h"

namespace physics {
struct Point {
  double x, y;
  Point operator+(const Point &other) const { return {x + other.x, y + other.y}; }
};

class Cloud {
  int count;
  Point *points;

public:
  explicit Cloud(int n) : count(n), points(new Point[n]()) {
#pragma acc enter data copyin(this[0:1], points[0:count])
  }
  ~Cloud() {
#pragma acc exit data delete(points[0:count], this[0:1])
    delete[] points;
  }
  Point &operator[](int i) { return points[i]; }

  void move(const Point &by, double &reach) {
#pragma acc parallel loop present(points[0:count]) reduction(max: reach)
    for (int i = 0; i < count; i++) {
      Point &point = (*this)[i];
      point = point + by + Point{0, 1.0 * i};
      reach = fmax(reach, point.y);
    }
#pragma acc update self(points[0:count])
  }
};
} // namespace physics

int main() {
  physics::Cloud cloud(300);
  double reach = 0;
  cloud.move({1, 2}, reach);
  CHECK(cloud[7].x == 1 && cloud[7].y == 9 && reach == 301);
}
