#include <stdio.h>

static void save(double x) {
  fprintf(fopen("log", "w"), "%g", x); //~ error: fopen
}

void f(int n, double *a) {
#pragma acc parallel loop copyin(a[0:n])
  for (int i = 0; i < n; i++) save(a[i]);
}
