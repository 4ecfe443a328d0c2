#include "check.h"

static const int primes[] = {2, 3, 5, 7};

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int weigh(int i) { return primes[i % 4] * fibonacci(i % 9); }

int main(void) {
  int a[100];
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 100; i++) a[i] = weigh(i);
  for (int i = 0; i < 100; i++) CHECK_EQUAL(a[i], weigh(i));
}
