int main(void) {
  int sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i < 10; i++) sum += i;
  return differs(sum, 45); //~ warning: differs
}

int differs(int a, int b) { return a != b; }
