struct box { int side; double weight; };
static int table[4] = {5, 6, 7, 8};

#pragma acc routine seq
static double twice(double value) {
  double result = 2 * value;
  return result * result; /* in routine */
}

static double run(int n, double factor, double *x, double *y) {
  double sum = 0, fixed[3] = {1, 2, 3}, own[n];
  struct box box = {3, 1.5};
  int j;
#pragma acc parallel loop copyin(x[0:n]) copy(y[0:n]) reduction(+: sum) private(own)
  for (int i = 0; i < n; i++) {
    double scaled = factor * x[i];
    for (j = 0; j < n; j++) own[j] = j + fixed[j % 3];
    y[i] += scaled + own[i] * box.weight + table[i % 4]; /* in loop */
    sum += twice(x[i]);
  }
  return sum;
}

int main(void) {
  double x[8], y[8];
  for (int i = 0; i < 8; i++) x[i] = i, y[i] = 10 * i;
  double sum = run(8, 2.5, x, y);
  return sum != 560; /* on host */
}
