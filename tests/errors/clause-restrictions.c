void f(int n, double *a) {
#pragma acc parallel loop seq gang //~ error: seq
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop independent auto //~ error: auto
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc serial num_gangs(2) //~ error: num_gangs
  a[0] = 0;
#pragma acc kernels private(n) //~ error: private
  a[0] = 0;
#pragma acc parallel if(n) if(a) //~ error: if
  a[0] = 0;
#pragma acc parallel loop collapse(0) //~ error: collapse
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc enter data copyout(a[0:n]) //~ error: copyout
#pragma acc update async //~ error: update
}
