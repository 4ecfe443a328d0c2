void f(int n, double *a) {
  double table[4] = {0};
#pragma acc parallel loop default(none) copy(a[0:n]) firstprivate(n)
  for (int i = 0; i < n; i++) a[i] = table[i % 4]; //~ error: table
}
