#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  long n = argc > 1 ? atol(argv[1]) : 1000;
  double *x = malloc(n * sizeof *x), sum = 0;
  if (!x) {
    perror("malloc");
    return 1;
  }

#pragma acc data create(x[0:n])
  {
#pragma acc parallel loop
    for (long i = 0; i < n; i++) x[i] = i + 1;

#pragma acc parallel loop reduction(+: sum)
    for (long i = 0; i < n; i++) sum += x[i];
  }

  printf("The sum of 1 to %ld is %.0f\n", n, sum);
  free(x);
  return 0;
}
