# Each kind of advice names its line and its fix, and a good program gets none.
. "$SUPPORT/profiles.sh"

cat >jacobi.c <<'END'
#include <stdlib.h>
enum { N = 200 };
int main(void) {
  double *a = calloc(N * N, 8), *next = calloc(N * N, 8), *heat = calloc(N * N, 8);
  // here
  for (int sweep = 0; sweep < 6; sweep++) {
#pragma acc parallel loop copyin(a[0:N*N]) copy(heat[0:N*N]) copy(next[0:N*N])
    for (int i = N; i < N * N - N; i++) next[i] = heat[i] + 0.5 * (a[i - N] + a[i + N]);
#pragma acc parallel loop
    for (int i = N; i < N * N - N; i++) a[i] = next[i];
  }
}
END
profiled jacobi.c -acc
has messages "^1\. jacobi.c:7: 'a', 'heat' and 'next' are copied in every iteration"
holds profile.json <<'END'
first = it['advice'][0]
assert 'before the loop at jacobi.c:6' in first['fix']
assert first['write'] == '#pragma acc data copy(a[0:N*N], next[0:N*N]) copyin(heat[0:N*N])'
open('fix', 'w').write(first['write'] + '\n')
END
sed -i '/here/r fix' jacobi.c
profiled jacobi.c -acc
holds profile.json <<'END'
assert not it['advice'] and max(each['uploads'] for each in it['variables']) == 1
END

# Where no clause gives a pointer's length, the loops do.
cat >lengths.cpp <<'END'
struct Body { float mass, speed; };
struct Swarm {
  int count = 3000;
  Body *bodies = new Body[count]();
  void push() {
#pragma acc parallel loop
    for (int i = 0; i < count; i++) bodies[i].speed += bodies[i].mass;
  }
};
struct Image { float *pixels; int size; };
static void darken(Image &image) {
#pragma acc parallel loop
  for (int i = 0; i < image.size; i++) image.pixels[i] /= 2;
}
static void blur(int rows, int columns, const float *from, float *to, const float *weight) {
#pragma acc parallel loop collapse(2)
  for (int i = 1; i < rows - 1; i++)
    for (int j = 1; j < columns - 1; j++)
      to[i * columns + j] = from[(i - 1) * columns + j] + weight[j + 1] * from[(i + 1) * columns + j];
}
int main() {
  static float from[90 * 80], to[90 * 80], weight[80];
  Swarm swarm;
  Image image = {from, 900};
  for (int step = 0; step < 5; step++) blur(90, 80, from, to, weight);
  for (int step = 0; step < 9; step++) swarm.push();
  for (int step = 0; step < 7; step++) darken(image);
}
END
profiled lengths.cpp -acc
has messages 'data copy\(to\[0:rows \* columns\]\) copyin\(from\[0:rows \* columns\], weight\[0:columns\]\)'
has messages 'data copy\(.*bodies\[0:count\]\)'
has messages 'data copy\(image.pixels\[0:image.size\]\)'

cat >jacobi.f90 <<'END'
program jacobi
  real :: a(90, 90) = 1, b(90, 90) = 0
  do k = 1, 5
    call sweep(a, b)
  end do
contains
  subroutine sweep(from, to)
    real :: from(90, 90), to(90, 90)
    !$acc parallel loop
    do j = 2, 89
      do i = 2, 89
        to(i, j) = to(i, j) + from(i - 1, j) + from(i, j + 1)
      end do
    end do
  end subroutine
end program
END
profiled jacobi.f90 -acc
holds profile.json <<'END'
first = it['advice'][0]
assert first['write'] == '!$acc data copy(to) copyin(from)' and "calls 'sweep'" in first['fix']
END

cat >openmp.c <<'END'
static void add(double *a) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:5000])
  for (int i = 0; i < 5000; i++) a[i] += i;
}
int main(void) {
  static double fields[5][5000];
  for (int step = 0; step < 20; step++) add(fields[step % 5]);
}
END
profiled openmp.c -mp=gpu
has messages '#pragma omp target data map\(tofrom: a\[0:5000\]\)'

cat >slow.c <<'END'
#include <math.h>
#include <openacc.h>
#include <string.h>
enum { N = 1 << 15 };
static double a[N], b[N], spare[N], table[8][N], tall[N][40];
static struct { double mass, rest[7]; } bodies[N];
int main(int argc, char **argv) {
#define CASE(name) if (!strcmp(argv[1], name))
  CASE("unused") {
#pragma acc parallel loop copy(a, b) copyin(spare) // unused
    for (int i = 0; i < N; i++) b[i] += a[i];
  }
  CASE("filled")
#pragma acc parallel loop copy(a[0:N]) // filled
  for (int i = 0; i < N; i++) a[i] = i;
  CASE("revealed")
#pragma acc data copy(a)
  {
#pragma acc host_data use_device(a)
    acc_memcpy_device(a + 1, a, 8);
  }
  CASE("edges")
#pragma acc data copy(a)
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i += N - 1) a[i] = 1;
  }
#pragma acc data create(a, b, table, tall, bodies)
  {
    CASE("update") for (int step = 0; step < 8; step++) {
#pragma acc parallel loop
      for (int i = 0; i < N; i++) a[i] = step;
#pragma acc update self(a) // update
    }
    CASE("sequential")
#pragma acc kernels
    for (int i = 1; i < N; i++) a[i] += a[i - 1]; // sequential
    CASE("strided")
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
#pragma acc loop seq
      for (int j = 1; j < 40; j += argc) tall[i][j] += tall[i][j - 1]; // strided
    CASE("spaced")
#pragma acc parallel loop
    for (int i = 0; i < N; i++) bodies[i].mass *= 2; // spaced
    CASE("branch")
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
      if (i % 2) // branch
        a[i] = sin(b[i]) + exp(b[i]);
      else
        b[i] = cos(a[i]) * log(a[i]);
    CASE("uneven")
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
      long value = i + 1, steps = 0;
      while (value != 1) value = value % 2 ? 3 * value + 1 : value / 2, steps++; // uneven
      a[i] = steps;
    }
    CASE("little") for (int step = 0; step < 150; step++) {
#pragma acc parallel loop // little
      for (int i = 0; i < 100; i++) a[i] += 1;
    }
    CASE("good")
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
      a[i] = i == 0 ? 0 : sin(b[i]);
      for (int row = 0; row < 8; row++) a[i] += table[row][i];
    }
  }
}
END
gwcc -std=c23 -O1 -acc --device=emulator slow.c -o slow -lm
# advises CASE KIND TEXT
advises() {
  exits 0 gangway profile --json profile.json -- ./slow "$1"
  holds profile.json <<END
first = it['advice'][0]
assert (first['kind'], first['line']) == ('$2', line('slow.c', '// $1'))
assert any("$3" in f"{each['problem']} {each['fix']} {each['write']}" for each in it['advice'])
END
}
advises unused unused-copy 'copyin(a)'
advises unused unused-copy 'create(spare)'
lacks messages "'b'"
advises filled unused-copy 'copyout(a[0:N])'
advises update repeated-copies "'a' is copied to the host in every iteration"
advises sequential sequential 'One thread runs it'
advises strided uncoalesced "Lay 'tall' out"
advises spaced uncoalesced 'structure of arrays'
advises branch divergence 'sides of this branch'
advises uneven divergence 'may run longer'
advises little little-work '150 launches has 100 iterations'
exits 0 gangway profile -- ./slow edges
lacks messages 'only writes'
for case in good revealed; do
  exits 0 gangway profile -- ./slow $case
  lacks messages Advice
done
