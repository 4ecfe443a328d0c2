# Far beyond real code, the answer is an error and not a crash or a hang.
repeat() { head -c "$2" /dev/zero | tr '\0' "$1"; }
printf 'void f(int n) {\n#pragma acc parallel if(%sn%s)\n;\n}\n' \
  "$(repeat '(' 200000)" "$(repeat ')' 200000)" >brackets.c
refused '^brackets.c:2:[0-9]+: error: ' gwcc -acc -c brackets.c

{
  echo 'void f(int n) {'
  seq 20000 | sed 's/.*/#pragma acc data copy(n)/'
  echo ';}'
} >nested.c
refused '^nested.c:[0-9]+:[0-9]+: error: ' gwcc -acc -c nested.c
absent nested.o
