# Each way to write a floating-point maximum uses the CPU's vectors, without -fast.
for update in 'e = __builtin_fmax(e, v)' 'if (v > e) e = v' 'e = e > v ? e : v' 'if (i % 3 && v > e) e = v'; do
  cat >outer.c <<END
double outer(int n, const double *a, double *b, double e) {
#pragma acc parallel loop reduction(max: e)
  for (int i = 0; i < n; i++) { double v = b[i] = 2 * a[i]; $update; }
  return e;
}
END
  cat >inner.c <<END
void inner(int n, const double *a, double *b) {
#pragma acc parallel loop
  for (int j = 0; j < n; j++) {
    double e = b[j];
#pragma acc loop reduction(max: e)
    for (int i = 0; i < n; i++) { double v = a[j * n + i]; $update; }
    b[j] = e;
  }
}
END
  for name in outer inner; do
    gwcc -O2 -acc=multicore -c $name.c
    objdump -d $name.o >code
    has code 'vmaxpd.*ymm'
  done
done
