mkdir objects scratch
echo '#define STEP 1' >step.h
for part in 1 2 3 4; do
  cat >part$part.c <<EOF
#include "step.h"
int part$part(void) {
  int sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i < 10; i++) sum += $part * STEP;
  return sum;
}
EOF
done
cat >main.c <<'EOF'
#include <stdio.h>
int part1(void), part2(void), part3(void), part4(void);
int main(void) { printf("%d\n", part1() + part2() + part3() + part4()); }
EOF
cat >Makefile <<'EOF'
program: $(patsubst %.c,objects/%.o,$(wildcard *.c)) ; gwcc $^ -o $@
objects/%.o: %.c ; gwcc -acc --device=emulator -MMD -MP -c $< -o $@
-include objects/*.d
EOF
TMPDIR=$PWD/scratch make -j5
equal "$(launches ./program)" 100
equal "$(ls scratch)" ''
has objects/part1.d '^objects/part1.o: part1.c step.h$'
has objects/main.d '^objects/main.o: main.c$'

touch -d '1 minute ago' *.c objects/*
echo '#define STEP 2' >step.h
make -j5
equal "$(launches ./program)" 200
