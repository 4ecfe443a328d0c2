extern "C" void twice(int n, double *a) {
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
}
