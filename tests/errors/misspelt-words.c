/* All are reported in one run. */
void f(int n, double *a) {
#pragma acc paralel loop //~ error: paralel //~ hint: parallel
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop copyinn(a[0:n]) //~ error: copyinn //~ hint: copyin
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop copy(a[0:n] //~ error: never closed
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop copy(a[0:n) //~ error: never closed
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop reduction(avg: n) //~ error: avg
  for (int i = 0; i < 5; i++) a[i] = 0;
#pragma acc //~ error: directive
}
