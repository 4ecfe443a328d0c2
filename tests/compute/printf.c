#include <stdio.h>

int main(void) {
  float half = 0.5f;
#pragma acc parallel loop
  for (int i = 0; i < 100; i++)
    if (i == 42) printf("%d %ld %.2f %s %c\n", i, 1L << 40, half, "text", 'x');
  //~ stdout: 42 1099511627776 0.50 text x
  /* Clang turns this one into `puts`. */
#pragma acc serial
  printf("plain\n"); //~ stdout: plain
  printf("host\n");  //~ stdout: host
}
