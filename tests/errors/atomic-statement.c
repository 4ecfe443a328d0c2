void f(int *x, int y) {
#pragma acc serial copy(x[0:2])
  {
#pragma acc atomic update
    x[0] = x[1] + y; //~ error: atomic
  }
}
