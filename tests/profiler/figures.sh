# The table, the JSON and the trace agree with what the program does.
. "$SUPPORT/profiles.sh"

cat >sweep.c <<'END'
#include <stdio.h>
#include <stdlib.h>
enum { N = 130, ROWS = 1000 };
static double a[N][N], b[N][N];
static float x[ROWS], y[ROWS], values[3 * ROWS];
static int start[ROWS + 1];
int main(void) {
#pragma acc data copy(a) create(b)
  for (int step = 0; step < 5; step++) {
#pragma acc parallel loop collapse(2) async(7) // stencil
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++)
        b[i][j] = 0.25 * (a[i][j - 1] + a[i][j + 1] + a[i - 1][j] + a[i + 1][j]);
#pragma acc wait
  }
#pragma acc parallel loop copyin(x[0:ROWS]) copy(y[0:ROWS]) // saxpy
  for (int i = 0; i < ROWS; i++) y[i] += 3 * x[i];
  for (int i = 0; i <= ROWS; i++) start[i] = 3 * i;
#pragma acc parallel loop // sparse
  for (int i = 0; i < ROWS; i++) {
    float sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) sum += values[k];
    y[i] = sum;
  }
  puts("done");
  return 3;
}
END
gwcc -O1 -acc --device=emulator,multicore sweep.c -o sweep
exits 3 gangway profile --json profile.json --trace trace.json --keep kept -- ./sweep
equal "$(cat out)" done
has messages '^sweep.c:10 +main +5 .* of 64x4 .* GB/s'
has messages '^a +1 +135 kB +1 +135 kB'
holds profile.json <<'END'
assert it['version'] == 1 and it['processes'][0]['has_exited']
regions = {each['line']: each for each in it['regions']}
stencil, saxpy, sparse = (regions[line('sweep.c', '// ' + name)] for name in ['stencil', 'saxpy', 'sparse'])
points = 128 * 128
assert (stencil['launches'], stencil['timed_launches'], stencil['iterations']) == (5, 5, points)
assert (stencil['bytes'], stencil['double_operations'], stencil['single_operations']) == (16 * points, 4 * points, 0)
assert (saxpy['bytes'], saxpy['single_operations']) == (12000, 2000)
assert sparse['bytes'] == 4000 + 12000 + 4000 and sparse['flops'] is None
assert 0 < 5 * stencil['shortest_seconds'] <= stencil['seconds'] <= it['seconds']
assert abs(sum(each['share'] for each in it['regions'] + it['variables']) - 1) < 1e-6
moved = {each['name']: (each['uploaded_bytes'], each['downloaded_bytes']) for each in it['variables']}
assert moved['a'] == (135200, 135200) and moved['x'] == (4000, 0) and 'b' not in moved
END
holds trace.json <<'END'
events = it['traceEvents']
lane = next(each['tid'] for each in events if each['args'].get('name') == 'emulator:0 queue 7 kernels')
spans = [each for each in events if each['ph'] == 'X' and each['tid'] == lane]
assert [each['name'] for each in spans] == ['main sweep.c:10'] * 5
assert all(one['ts'] + one['dur'] <= next['ts'] + 1e-6 for one, next in zip(spans, spans[1:]))
END

# The recordings give the same report later, and the variable alone makes them.
exits 0 gangway profile --from kept --json again.json
cmp profile.json again.json
GANGWAY_PROFILE=by/variable GANGWAY_DEVICE=multicore exits 3 ./sweep
exits 0 gangway profile --from by/variable
has out '^sweep.c:10 +main +5 .* threads? '
has out 'The CPU needs no transfers'
