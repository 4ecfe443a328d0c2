#include "check.h"

#define N 100
#define LENGTH(array) (sizeof array / sizeof *array)
#define LEVELS gang vector
#define PRAGMA(text) _Pragma(#text)
#define FORALL(i, n) PRAGMA(acc parallel loop reduction(+: sum)) for (int i = 0; i < n; i++)

int main(void) {
  int a[N] = {0}, sum = 0, copy = 1, gang = 1;
  #  pragma   acc	parallel loop copy(a[0:N]) // a comment (with a bracket
  for (int i = 0; i < N; i++) a[i] += 1; //~ info: gang
#pragma acc parallel \
    loop /* between */ LEVELS, \
    copy(a[0:LENGTH(a)]), vector_length(N > 50 ? 64 : 32) /* over
    two lines */
  for (int i = 0; i < N; i++) a[i] += 1; //~ info: gang
  _Pragma("acc kernels loop copy(a[0 ? 1 : 0:N])")
  for (int i = 0; i < N; i++) a[i] += 1; //~ info: gang
  /* Names of clauses are not reserved. */
#pragma acc parallel loop copyin(copy) firstprivate(gang)
  for (int i = 0; i < N; i++) a[i] += copy * gang; //~ info: gang
  FORALL(k, N) sum += a[k]; //~ info: gang
#if 0
#pragma acc not even a directive (
#endif
  /* #pragma acc nor this */
  CHECK(sum == 4 * N && sizeof "#pragma acc loop" == 17);
}
