#include <cstdio>
#include <iostream>

double first_seen(double x) {
  static double first = x; //~ error: cannot initialise a static variable
  return first;
}

void report(double *a) {
#pragma acc parallel loop copy(a[0:4])
  for (int i = 0; i < 4; i++) {
    std::cout << "a: " << a[i]; //~ error: cannot write to a C++ stream
    fprintf(stderr, "%f\n", first_seen(a[i])); //~ error: cannot write to a file
  }
}
