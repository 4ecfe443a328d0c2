# No directive is missed for being outside the file that is named.
mkdir library
cp "$SUPPORT/sum.c" library/sum.h
echo '#include <sum.h>' >includes.c
echo >empty.c
sed 's/^#pragma.*/PARALLEL/' library/sum.h >macro.c
for words in '-Ilibrary includes.c' '-w -isystem library -MMD includes.c' '-include library/sum.h empty.c'; do
  gwcc -acc --device=emulator $words -o program 2>messages
  empty messages
  equal "$(launches ./program)" 4950
done
gwcc -acc --device=emulator '-DPARALLEL=_Pragma("acc parallel loop reduction(+: sum)")' macro.c
equal "$(launches ./a.out)" 4950
