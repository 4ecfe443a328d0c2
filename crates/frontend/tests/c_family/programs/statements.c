#include <stdio.h>

static int table[4];
#pragma acc declare create(table)

static int scoped(int early) {
  int a = 0;
  static short kept;
#pragma acc declare create(a, kept)
  int b = a + kept;
  if (early)
    return b;
  puts("late");
  return b;
}

int main(void) {
  int i, j, n = 2;

  puts("-- unbraced bodies");
  if (n == 2)
#pragma acc parallel
    if (n == 3)
      puts("wrong");
    else
      puts("inner else");
  else
#pragma acc serial
    puts("wrong");
  for (i = 0; i < n; i++)
#pragma acc data copy(n)
#pragma acc kernels
    do
      puts("do");
    while (0);

  puts("-- jumps that stay inside");
#pragma unroll
#pragma acc parallel loop tile(n, *) private(j)
  for (i = 0; i < n; i++) {
#pragma unroll 2
    for (j = 0; j < n; j++) {
#pragma acc cache(readonly : table[i:2])
      int k = table[i];
      switch (i + k) {
      case 0:
        continue;
      default:
        break;
      }
      goto done;
    done:
      printf("%d %d\n", i, j);
    }
  }
#pragma acc serial loop seq
  for (i = 0; i < n; i++)
#pragma acc cache(table)
    if (i == 0)
      break;

  puts("-- declare");
  scoped(1);
  scoped(0);
  printf("line %d\n", __builtin_LINE());
  return 0;
}
