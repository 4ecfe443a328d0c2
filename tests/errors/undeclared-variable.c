void f(int n, double *a) {
#pragma acc parallel loop copy(nowhere[0:n]) //~ error: nowhere
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc update self(a[0:length]) //~ error: length
}
