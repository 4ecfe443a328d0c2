void f(int n, double *a) {
#pragma acc parallel loop vector copy(a[0:n * n])
  for (int i = 0; i < n; i++)
#pragma acc loop gang //~ error: gang
    for (int j = 0; j < n; j++) a[i * n + j] = 0;
#pragma acc parallel copy(a[0:n])
  {
#pragma acc update self(a[0:n]) //~ error: update
  }
}
