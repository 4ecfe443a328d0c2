//~ flags: -mp=gpu
double scale;

void unnamed(int n, double *a) {
  int i;
  double t;
#pragma omp target teams distribute default(none) shared(a, n) private(t) map(a[0:n])
  for (i = 0; i < n; i++) {
    double own = t = i;
    a[i] = own * scale; //~ error: 'scale' is in no clause, which 'default(none)' requires
  }
#pragma omp target defaultmap(none: scalar) firstprivate(scale)
  a[0] = scale * n; //~ error: 'n' is in no clause, which 'defaultmap(none)' requires
}
