#include <stdio.h>

int main(void) {
  int x = 0, v = 0, a = 5, b = 2, bits[1] = {1};
#pragma acc atomic write
  x = 10;
#pragma acc atomic
  x++;
#pragma acc atomic update
  x = x + a * b - b + -1;
#pragma acc atomic
  {
    x += 2;
  }
#pragma acc atomic
  bits[0] = bits[0] | (a - 1) | b;
  if (a > b)
#pragma acc atomic capture
    v = x = x + a + b;
  else
    x = -1;
#pragma acc atomic capture
  {
    v = x;
    x = x + a + a + a;
  }
#pragma acc atomic if (a < b)
  x += 4;
#pragma acc atomic read
  v = x;
#pragma acc atomic if (a > b)
  x++;
  printf("x %d, v %d, bits %d\n", x, v, bits[0]);
  return 0;
}
