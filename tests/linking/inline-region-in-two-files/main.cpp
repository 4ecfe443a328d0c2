#include "check.h"
#include "fill.h"

void fill_elsewhere(int *a, int n);

int main() {
  int a[100];
  float b[100];
  fill(a, 50, 1);
  fill_elsewhere(a + 50, 50);
  fill(b, 100, 0.5f);
  CHECK(a[49] == 50 && a[99] == 54 && b[99] == 99.5f);
}
