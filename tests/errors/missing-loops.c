void f(int n, double *a) {
#pragma acc parallel loop //~ error: loop
  a[0] = 0;
#pragma acc parallel loop collapse(2) //~ error: collapse
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop tile(2, 2) //~ error: tile
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc kernels //~ error: statement
}
