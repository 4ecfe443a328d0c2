/* Uses the device's copy that the Fortran program made, and lends it a routine. */
#pragma acc routine seq
double halved(double x) { return x / 2; }

void twice(int n, double *a) {
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++)
    a[i] *= 2;
}
