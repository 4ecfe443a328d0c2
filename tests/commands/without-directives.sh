printf '#include <math.h>\nint main(int n, char **v) { double acc = n; return cbrt(acc) != 1; }\n' >plain.c
"$CLANG" -O2 -c plain.c -o clang.o
GANGWAY_KEEP=kept gwcc -O2 -acc -c plain.c
cmp plain.o clang.o
equal "$(find kept -name '*.i' -o -name '*.json')" ''
gwcc -acc plain.c
./a.out
nm a.out >symbols
lacks symbols __gangway_

# Without the flag, directives are comments, and the API still links.
gwcc "$SUPPORT/sum.c" -o program
equal "$(./program 2>&1)" 4950
printf '#include <openacc.h>\nint main(void) { return !acc_on_device(acc_device_host); }\n' >api.c
gwcc api.c -o program
./program
gwcc -dM -E api.c >macros
lacks macros 'define _OPENACC '
