/* The only directive of the program is in this header. */
template <typename T> inline void fill(T *a, int n, T value) {
#pragma acc parallel loop copyout(a[0:n])
  for (int i = 0; i < n; i++) a[i] = value + i;
}
