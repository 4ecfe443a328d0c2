//~ devices: emulator nvidia
//~ no-kernels
#include "check.h"
#include <openacc.h>

int main(void) {
  int a[10] = {1};
#pragma acc enter data copyin(a)
#pragma acc enter data create(a[2:3])
#pragma acc exit data delete(a)
  CHECK(acc_is_present(a, sizeof a));
#pragma acc enter data copyin(a)
  a[0] = 2;
#pragma acc data copy(a)
  {
    /* The structured count keeps it present, so nothing is copied. */
#pragma acc exit data copyout(a) finalize
    CHECK(acc_is_present(a, sizeof a) && a[0] == 2);
  }
  CHECK(!acc_is_present(a, sizeof a) && a[0] == 1);
#pragma acc exit data delete(a)
  CHECK(!acc_is_present(a, 1));
}
