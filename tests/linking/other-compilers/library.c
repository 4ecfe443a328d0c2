int step(void);

int sum_to(int n) {
  int sum = 0, by = step();
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i < n; i += by) sum += i;
  return sum;
}
