. "$SUPPORT/checked.sh"
echo 'void overwrite_unseen(double *a, int n) { while (n--) a[n] = n; }' >unseen.c
gwcc -c unseen.c
gwcc -acc --check "$checked/correct.c" unseen.o -o program -lm
./program 2>messages
empty messages

gwcxx --check "$checked/correct.cu" -o program
./program 2>messages
empty messages

# Routines and their data in other files, a class's members, and host threads.
for name in global-in-routine-across-files module-data-in-routine-across-files \
  class-members-through-this omp-nowait-chains-from-host-threads; do
  cp -r "$SUPPORT/../cases/$name" .
  cd "$name"
  sources=$(ls | grep -E '\.(c|cpp|f90)$')
  case $sources in *.f90) compiler=gwfc ;; *.cpp) compiler=gwcxx ;; *) compiler=gwcc ;; esac
  $compiler -acc -mp --check $sources -o program -lm
  ./program >output 2>messages
  empty messages
  cmp output expected.txt
  cd ..
done
