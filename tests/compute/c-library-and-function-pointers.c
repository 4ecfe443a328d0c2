#include "check.h"
#include <complex.h>
#include <string.h>

static double square(double x) { return x * x; }

static double describe(int i, double (*f)(double)) {
  unsigned seed = i;
  unsigned short state[3] = {i, 1, 2};
  char word[8];
  strcat(strcpy(word, "ab"), i % 2 ? "c" : "dc");
  double terms[i + 1], *zeros = calloc(i + 1, sizeof *zeros);
  for (int k = 0; k <= i; k++) terms[k] = f(k) + zeros[k];
  free(zeros);
  double complex z = 0.7 * i - 3 + (i % 3 - 1) * I, w = casin(z) + 2 * cacos(z) + 3 * cacosh(z) + 4 * catanh(z);
  w += casinh(z) - catan(z);
  return terms[i / 2] + rand_r(&seed) % 100 + erand48(state) + (strchr(word, 'c') - word) + div(i, 3).rem +
         creal(w) + 3 * cimag(w);
}

int main(int count, char **words) {
  double got[9], (*f)(double) = count > 5 && words ? cos : square;
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) got[i] = describe(i, f);
  for (int i = 0; i < 9; i++) CHECK_CLOSE(got[i], describe(i, f), 1e-12);
}
