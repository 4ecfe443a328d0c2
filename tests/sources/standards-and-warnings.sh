# What Gangway adds to a file is valid and quiet in every dialect.
cat >old.c <<'EOF'
int main(void) {
  int i, sum = 0, a[10];
#pragma acc data create(a[0:10])
#pragma acc parallel loop reduction(+: sum)
  for (i = 0; i < 10; i++) sum += a[i] = i;
  return sum != 45;
}
EOF
for compiler in 'gwcc -std=c89' 'gwcc -std=c23' 'gwcxx -x c++ -std=c++11' 'gwcxx -x c++ -std=c++23'; do
  $compiler -acc --device=emulator -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror old.c -o program
  launches ./program
done
