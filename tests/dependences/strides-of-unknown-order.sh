# Which stride or time level is the larger shows only at run time. Each nest is one parallel launch.
cat >planes.c <<'END'
#include "check.h"

enum { SIZE = 4000 };

#define NESTS(name, directive)                                                                   \
  static void name(int *u, int n, int m, int l, int row, int plane, int level, int from, int to) { \
    directive for (int k = 0; k < l; k++) for (int j = 1; j < m; j++) for (int i = 1; i < n; i++) \
      u[to * level + k * plane + j * row + i] = u[from * level + k * plane + (j - 1) * row + i - 1]; \
    directive for (int i = 0; i < n; i++) for (int k = 0; k < l; k++) for (int j = 0; j < m; j++) \
      u[k * plane + j * row + i] += i + j - k;                                                   \
    directive for (int i = 0; i < n; i++) {                                                      \
      u[(m - 1) * row + i] = 1;                                                                  \
      for (int j = m - 1; j > 0; j--) u[(j - 1) * row + i] -= u[j * row + i];                    \
    }                                                                                            \
  }
NESTS(parallel, _Pragma("acc kernels present(u[0:SIZE])"))
NESTS(serial, )

int main(int argc, char **argv) {
  static int got[SIZE], want[SIZE];
  for (int i = 0; i < SIZE; i++) got[i] = want[i] = i * i % 97;
  CHECK_EQUAL(argc, 5);
  int row = atoi(argv[1]), plane = atoi(argv[2]), from = atoi(argv[3]), to = atoi(argv[4]);
#pragma acc data copy(got)
  parallel(got, 9, 8, 7, row, plane, 2000, from, to);
  serial(want, 9, 8, 7, row, plane, 2000, from, to);
  for (int i = 0; i < SIZE; i++) CHECK_EQUAL(got[i], want[i]);
}
END
cat >levels.c <<'END'
int main(void) {
  static int u[2][30][40];
#pragma acc kernels
  for (int step = 0; step < 4; step++)
    for (int j = 1; j < 30; j++)
      for (int i = 1; i < 40; i++) u[1 - step % 2][j][i] = u[step % 2][j - 1][i - 1] + 1;
  return u[0][29][39] != 4 || u[1][29][39] != 3;
}
END
cat >planes.f90 <<'END'
program planes
  real :: w(9, 8, 7) = 1
  call edges(w, 9)
  if (sum(w) /= 7*8*(7*2 + 2*3)) error stop
contains
  subroutine edges(w, n)
    real :: w(:, :, :)
    !$acc kernels
    w = w + 1
    do k = 1, size(w, 3)
      do j = 1, size(w, 2)
        w(1, j, k) = w(n - 1, j, k) + 1
        w(n, j, k) = w(2, j, k) + 1
      end do
    end do
    !$acc end kernels
  end subroutine
end program
END

in_parallel() {
  local count=$1
  shift
  launches "$@"
  lacks notified 'block=1x1\b'
  equal "$(grep -c launch notified)" "$count"
}

gwcc -O2 -acc --device=emulator -I"$SUPPORT" planes.c -o planes
in_parallel 3 ./planes 9 72 0 1
in_parallel 3 ./planes 10 90 1 0
in_parallel 3 ./planes 63 9 1 0
# Rows, planes or levels that do overlap run in order.
for sizes in '8 72 0 1' '9 71 0 1' '9 72 1 1'; do
  launches ./planes $sizes
  has notified 'block=1x1\b'
done
gwfc -O2 -acc --device=emulator planes.f90 -o planes
in_parallel 2 ./planes
gwcc -O2 -acc --device=emulator levels.c -o levels
in_parallel 4 ./levels
