# Programs that end badly or are not Gangway's, and recordings that are damaged.
. "$SUPPORT/profiles.sh"

cat >ends.c <<'END'
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
static int a[100];
static void work(int times) {
  for (int step = 0; step < times; step++)
#pragma acc parallel loop
    for (int i = 0; i < 100; i++) a[i]++;
}
int main(int argc, char **argv) {
  if (argc < 2) return 0;
  work(3);
  if (!strcmp(argv[1], "crash")) raise(SIGSEGV);
  if (!strcmp(argv[1], "kill")) raise(SIGKILL);
  if (!strcmp(argv[1], "alarm")) signal(SIGALRM, exit), ualarm(20000, 0), work(1 << 30);
  if (!strcmp(argv[1], "fork")) return fork() ? wait(NULL) < 0 : (work(2), 0);
  if (!strcmp(argv[1], "pause")) signal(SIGINT, SIG_DFL), fclose(fopen("paused", "w")), pause();
#pragma acc update self(a)
}
END
gwcc -acc --device=emulator,host ends.c -o ends
is_partial() {
  has messages 'did not exit normally'
  holds profile.json <<<"assert it['regions'][0]['timed_launches'] == 3"
  rm profile.json
}
for ending in '139 crash' '137 kill' '1 error'; do
  exits ${ending% *} gangway profile --json profile.json -- ./ends ${ending#* }
  is_partial
done
for signal in INT TERM; do
  setsid gangway profile --json profile.json -- ./ends pause 2>messages &
  eventually rm paused
  kill -$signal $!
  wait $! || equal $? $((128 + $(kill -l $signal)))
  is_partial
done

for _ in {1..8}; do GANGWAY_DEVICE=host exits 14 gangway profile -- ./ends alarm; done
exits 0 nohup gangway profile -- sh -c 'kill -HUP $$ $PPID && ./ends'
GANGWAY_DEVICE=host exits 0 gangway profile --json profile.json ends fork
holds profile.json <<<"assert len(it['processes']) == 2 and it['regions'][0]['launches'] == 5"
exits 0 gangway profile --html idle.html -- ./ends
has messages 'used no device'

refused 'true left no profile: it was not built by Gangway' gangway profile -- true
refused 'cannot run ./missing: No such file' gangway profile -- ./missing
refused 'missing is not installed' gangway profile -- missing
refused 'cannot write nowhere/p.html' gangway profile --html nowhere/p.html -- ./ends pause
GANGWAY_PROFILE=ends.c/folder refused 'cannot write a profile in .*ends.c/folder' ./ends
refused 'holds no recording' gangway profile --from .

exits 139 gangway profile --keep kept -- ./ends crash
refused 'kept is not empty' gangway profile --keep kept -- ./ends
recording=$(echo kept/*)
head -c 20000 "$recording" >whole
head -c 300 whole >"$recording"
exits 0 gangway profile --from kept
has messages 'is damaged at byte'
printf 'GWPROF\0\0\11' | cat - whole >"$recording"
refused 'this Gangway reads only version 1' gangway profile --from kept
# Any word may be wrong, and the report must still end in order.
python3 - "$recording" <<'END'
import random, subprocess, sys
whole = open('whole', 'rb').read()
words = int.from_bytes(whole[16:24], 'little') // 8
random.seed(1)
for _ in range(150):
    damaged = bytearray(whole)
    for at in random.sample(range(2, words), 3):
        damaged[8 * at:8 * at + 8] = random.choice([0, 1, 2**63, 2**64 - 1]).to_bytes(8, 'little')
    open(sys.argv[1], 'wb').write(damaged)
    outputs = '--html /dev/null --trace /dev/null'.split()
    run = subprocess.run(['gangway', 'profile', '--from', 'kept', *outputs], capture_output=True)
    assert run.returncode in (0, 1), run.stderr
END
