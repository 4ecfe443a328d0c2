void f(int n, double *a) {
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) return; //~ error: return
    if (a[i] > 9) break;  //~ error: break
  }
#pragma acc serial copy(a[0:n])
  {
    if (a[0]) goto out; //~ error: goto
  }
out:;
}
