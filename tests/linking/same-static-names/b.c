static int value(int i) { return -i; }

static int sum(void) {
  int total = 0;
#pragma acc parallel loop reduction(+: total)
  for (int i = 0; i < 10; i++) total += value(i);
  return total;
}

int other_sum(void);
int main(void) { return !(sum() == -45 && other_sum() == 45); }
