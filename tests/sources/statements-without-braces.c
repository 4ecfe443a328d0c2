#include "check.h"

int main(int argc, char **argv) {
  (void)argv;
  int a[20] = {0};
  if (argc == 1)
#pragma acc parallel loop
    for (int i = 0; i < 20; i++)
      if (i % 2) a[i] = 1;
      else a[i] = '}';
  else
#pragma acc serial
    a[0] = -1;
  switch (argc) {
  case 1:
#pragma acc data copy(a)
#pragma acc serial
    do a[1]++;
    while (a[1] < 5);
  }
  CHECK(a[0] == '}' && a[1] == 5 && a[3] == 1);
}
