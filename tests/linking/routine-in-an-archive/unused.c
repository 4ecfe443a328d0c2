/* This member is not linked, so its missing routine is no error. */
#pragma acc routine seq
int missing(int x);

void unused(int *a) {
#pragma acc parallel loop copyout(a[0:10])
  for (int i = 0; i < 10; i++) a[i] = missing(i);
}
