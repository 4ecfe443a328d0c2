. "$SUPPORT/tools.sh"
sum='The sum of 1 to 1000000 is 500000500000'

gangway new plus --lang c++
equal "$(cd plus/src && gangway run --device emulator)" "$sum"
refused 'not empty' gangway new plus
refused 'no gangway.toml' gangway run

name="it's \$my: \"heat\""
gangway new "$name"
cd "$name"
equal "$(gangway run)" "$sum"
equal "$(gangway run --config large -- 4 2>messages)" 'The sum of 1 to 4 is 10'
has messages launch
refused 'no \[run.huge\].*large' gangway run --config huge
refused 'mpi = true' gangway run --ranks 2

# Only what changed is built again, headers included.
echo '#define N 1' >'src/a $b.h'
printf '#include "a $b.h"\n#include <openacc.h>\nint n = N + _OPENACC;\n' >'src/a $b.c'
echo 'junk from a Mac' >src/._main.c
exits 0 gangway build --verbose
equal "$(cat out)" "$PWD/build/release/$name"
lacks messages 'main\.c -o'
exits 0 gangway build --verbose
has messages 'no work to do'
touch 'src/a $b.h'
exits 0 gangway build --verbose
has messages "gwcc .* -c 'src/a .b.c'"

editor_accepts 2

printf 'break main\nrun\nprint argc\n' | gangway run --gdb >out
has out 'main .* at src/main.c:'
has out '\$1 = 2'

echo 'int broken(' >src/broken.c
refused 'src/broken.c:1' gangway run
rm src/broken.c
touch src/$'two\nlines.c'
refused 'line end in .*two\\nlines' gangway run
rm src/two*
sed -i 's/\["src"\]/["src\/*.c", "lib"]/' gangway.toml
refused 'gangway.toml:5: build.sources: "lib" matches no' gangway run
sed -i 's/^sources/source/' gangway.toml
refused 'gangway.toml:5: build.source: unknown field' gangway run
cd ..

gangway new theirs
mkdir theirs/build
echo mine >theirs/build/notes
(cd theirs && refused 'build holds files that Gangway did not make' gangway build)
equal "$(ls -A theirs/build)" notes

# Files need no project, and leave nothing beside them.
mkdir loose
cd loose
cp "$SUPPORT/obedient.c" .
equal "$(gangway run obedient.c -- 'a b' '$HOME' '' $'\n' --on)" $'[a b][$HOME][][\n][--on]'
equal "$(ls -A)" obedient.c
exits 7 gangway run obedient.c -- exit 7
equal "$(gangway run obedient.c --threads 3 -e 'A=b c' -- shell 'echo $OMP_NUM_THREADS $A')" '3 b c'
refused 'arguments go after' gangway run obedient.c 100
refused 'cannot read missing.c' gangway run missing.c

source <(gangway completions bash)
has <(complete -p gangway) _gangway
