# A file with no directives is checked too, and absent data is an error in every language.
cat >scale.c <<'END'
void scale(double *a, int n) {
#pragma acc parallel loop copyin(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
}
END
cat >main.c <<'END'
void scale(double *a, int n);
int main(int count, char **words) {
  double values[4] = {1, 2, 3, 4};
  scale(values, 4);
  return values[2] > 0 && words[count - 1][0] == '7' ? 7 : 0;
}
END
gwcc -acc --check -c scale.c main.c
gwcc scale.o main.o -o program
refused "^main.c:5:.*host reads 'values\[2\]'" ./program
has messages '^scale.c:2:.*is mapped here'
# The program's own failure is kept.
./program 7 2>messages || equal $? 7

# A build in another folder names its sources by their whole paths.
mkdir build
(cd build && gwcc -acc --check "$OLDPWD/main.c" ../scale.o -o program)
refused "^$PWD/main.c:5:" build/program

gwcc -acc --device=emulator -c scale.c
gwcc scale.o main.o -o program
refused '^scale.c:2:.*built without --check' ./program

cat >parts.f90 <<'END'
real :: a(10) = 0
!$acc enter data copyin(a(2:9))
!$acc update device(a)
end
END
gwfc -acc --check parts.f90 -o program
refused "^parts.f90:3:.*'a' is only partly present.*'a\(2:9\)' at parts.f90:2" ./program

cat >absent.cpp <<'END'
#include <openacc.h>
int main() {
  int counts[4] = {};
  acc_update_self(counts, sizeof counts);
}
END
gwcxx -acc --check absent.cpp -o program
refused 'is not present' ./program
has messages "^absent.cpp:4: note: .*'counts'"

echo '#include <openacc.h>
int main(void) { acc_set_device_num(99, acc_get_device_type()); }' >unnamed.c
gwcc -acc --check unnamed.c -o program
refused '^unnamed.c:2: note: the call is here$' ./program
