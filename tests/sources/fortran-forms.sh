# Fortran as people type it, and the flags that say how to read it.
flags="-acc --device=emulator"

# Tabs, sequence numbers, a comment between continuation lines, a shared label, and CRLF.
{
  printf '      PROGRAM MAIN\n'
  printf '%-72s%s\n' '      INTEGER A(9,9), S' 'MAIN0020'
  printf '\tS = 0\n'
  printf '%-72s%s\n' 'c$acc PARALLEL LOOP' 'MAIN0040'
  printf 'C     between\n*$ACC+REDUCTION(+:S) COPY\nC$acc&OUT(A)\n'
  printf '      D O 10 J = 1, 9\n!$acc loop\n      DO 10, I = 1, 9\n        A(I,J) = I\n'
  printf '        IF (I .EQ. J) GO TO 10\n        S = S + 1\n   10 CONTINUE\n'
  printf 'C$ACC ENDPARALLELLOOP\n      IF (S .NE. 72 .OR. A(4,9) .NE. 4) STOP 1\n      END\n'
} | sed 's/$/\r/' >fixed.f
gwfc $flags fixed.f -o fixed
launches ./fixed
cp fixed.f misnamed.f90
gwfc $flags -Mfixed -c misnamed.f90

# No program statement, names that are also intrinsics, Latin-1, and a directive in an included file.
mkdir headers modules
printf '!$ACC Kernels Copy(Present(2:N)) ! why\npresent(2:n) = int; loc = 1\n!$acc END  kernels\n' >headers/region.inc
cat >free.f90 <<SOURCE
real :: present(SIZE), int
character(3) :: word = '$(printf '\xe9');!'
n = SIZE; int = 2; present = 0
include 'region.inc'
if (sum(present) /= 18 .or. kind(int) /= 8 .or. ichar(word(1:1)) /= 233) stop 1
end
SOURCE
gwfc $flags -Minfo -Mpreprocess -DSIZE=10 -r8 -ffree-line-length-none -Iheaders free.f90 -o free 2>messages
has messages 'region.inc:1: copy\(present\(2:n\)\)'
launches ./free

# Without the flag, directives are comments. The same input gives the same object.
gwfc fixed.f -o plain
GANGWAY_NOTIFY=1 ./plain 2>notified
empty notified
gwfc $flags -c fixed.f -o first.o
gwfc $flags -c fixed.f -o second.o
cmp first.o second.o

printf 'module m\nend\n' >m.f90
gwfc -module modules -c m.f90
test -f modules/m.mod

printf 'implicit none\n!$acc enter data copyin(missing)\nend\n' >undeclared.f90
refused "undeclared.f90:2:.*'missing'" gwfc $flags -c undeclared.f90
printf 'do i = 1, 2\n!$acc wait\nend\n' >unfinished.f90
refused 'unfinished.f90:[0-9]+:[0-9]+: error' gwfc $flags -c unfinished.f90
absent unfinished.o
refused 'with gwfc' gwcc -c m.f90
