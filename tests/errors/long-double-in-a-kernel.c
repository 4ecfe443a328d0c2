void f(int n, double *a) {
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] = a[i] * 1.1L + 0.3L; //~ error: long double
}
