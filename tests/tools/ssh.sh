. "$SUPPORT/tools.sh"
isolate
start_sshd

gangway target add lab box
gangway target add behind
gangway target add off box --ssh-option Port=2223
gangway target add stranger nobody@box
refused 'exists' gangway target add lab elsewhere
refused 'Port=N' gangway target add port box:2222
exits 2 gangway target add dash -- -oProxyCommand=true
has <(gangway target list) '^lab +box +SSH'
has .config/gangway/targets.toml '^version = 1'

gangway new "my \$heat"
cd "my \$heat"
refused 'Connection refused' gangway run --on off
refused 'Permission denied' gangway run --on stranger
gangway target remove off
refused 'no target off' gangway run --on off

# Each target's build is for its own card.
on_target nvidia-smi 'echo 8.6'
exits 0 gangway run --on lab --verbose
has messages '-gpu=cc86'
has out 'is 500000500000'
rm /run/bin/nvidia-smi
exits 0 gangway run --on behind --verbose
lacks messages '-gpu=cc'
has out 'is 500000500000'
absent results
exits 0 gangway run --on lab --profile
has messages '^src/main.c:[0-9]+ +main +1 '
has results/profile-1/profile.html 'sum \+= x'
equal "$(ls results)" profile-1
printf 'break main\nrun\nlist\n' | gangway run --on lab --gdb >out
has out 'malloc\(n'
cd ..

cp "$SUPPORT/obedient.c" .
run=(gangway run obedient.c --on lab)
equal "$("${run[@]}" -- 'a b' "it's" '$HOME `id`' '' $'x\ny' '*')" $'[a b][it\'s][$HOME `id`][][x\ny][*]'
exits 7 "${run[@]}" -- exit 7
exits 255 "${run[@]}" -- exit 255
empty messages
exits 134 "${run[@]}" -- abort
echo fed | exits 0 "${run[@]}" -e 'A=$b' -- shell 'cat; echo $USER $A >&2'
equal "$(cat out messages)" $'fed\ntester $b'

# What the program writes comes back beside the user's files, never over them.
mkdir 'my data'
echo kept >'my data/same'
echo old >'my data/changed'
for number in 1 2; do
  "${run[@]}" --input 'my data/same' --input 'my data/' -- shell 'cd my*; cp same ../copy; echo new >changed'
  equal "$(cd results/lab-$number && find . -type f | sort | xargs -d '\n' cat)" $'kept\nnew'
done
equal "$(cat 'my data/changed')" old
refused 'inside' "${run[@]}" --input ../up
equal "$(find /run/tester/.gangway -name 'run-*')" ''

# Libraries travel, and so does the C library if the target's is older.
cat >threads.c <<'END'
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
#pragma omp parallel
#pragma omp single
  printf("%d threads\n", omp_get_num_threads());
  return fflush(stdout) || system("cat /proc/$PPID/maps");
}
END
exits 0 gangway run threads.c --on lab --threads 3
has out '^3 threads'
has out '/run/tester/.*/libomp'
lacks out '/run/tester/.*/libc\.so'
on_target getconf 'echo glibc 2.17'
exits 0 gangway run threads.c --on lab
has out '/run/tester/.*/libc\.so'
lacks out ' /(usr|lib)/'
rm /run/bin/getconf

# As at a terminal, each run has a process group, and Ctrl-C goes to all of it.
set -m
start() {
  "${run[@]}" -- "$1" >live 2>said </dev/null &
  eventually grep waiting live
}
start wait
kill -INT -- -$!
exits 42 wait $!
has live interrupted
rm live
start resist
kill -INT -- -$!
eventually gone obedient
wait $! && fail 'a killed program passed'
rm live

start wait
sessions=$(pgrep --uid tester --exact sshd)
kill -KILL $sessions
exits 1 wait $!
has said 'lost the connection to lab'
eventually gone obedient
exits 0 "${run[@]}"
eventually gone ssh
