sed 's/^#pragma.*/#define SUM reduction(+: sum)\n#pragma acc parallel loop SUM/' "$SUPPORT/sum.c" >sum.c
compile() { gwcc -acc --device=emulator "$@"; }

compile -fsyntax-only sum.c
equal "$(ls)" sum.c

compile -E sum.c >expanded.i
compile expanded.i -o from-text
equal "$(launches ./from-text)" 4950

compile -S sum.c
gwcc sum.s -o from-assembly
equal "$(launches ./from-assembly)" 4950
compile -S sum.c -o - | cmp - sum.s

compile -x c - -o from-input <sum.c
equal "$(launches ./from-input)" 4950

echo 'int other(void) { return 0; }' >other.c
compile -g -O0 -flto -c sum.c other.c
gwcc -r sum.o -o partial.o
gwcc partial.o -o from-objects
equal "$(launches ./from-objects)" 4950
compile sum.c other.c
equal "$(launches ./a.out)" 4950

echo "-acc --device=emulator @more" >arguments
echo "sum.c -o 'from a file'" >more
gwcc @arguments
equal "$(launches './from a file')" 4950
