# The page in a real browser, with hostile names, and after a million launches.
. "$SUPPORT/profiles.sh"
offline

# browse PAGE: what drive-page.js saw is then in `seen.json`.
browse() {
  { cat "$1" && echo '<script>' && cat "$SUPPORT/drive-page.js" && echo '</script>'; } >driven.html
  HOME=$PWD chromium --headless --no-sandbox --disable-gpu --user-data-dir=browser --window-size=1200,900 \
    --enable-logging=stderr --dump-dom "file://$PWD/driven.html" >document 2>console
  lacks console ':CONSOLE'
  python3 -c 'import re, urllib.parse
print(urllib.parse.unquote(re.search("<pre id=\"seen\">(.*)</pre>", open("document").read())[1]))' >seen.json
}

mkdir '<'
source='</script><img src=x onerror="x()">&lt;$1{data}.cpp'
cat >"$source" <<'END'
template <class b> void scale(b *x, int n) { // </script><b>bold</b><!--
#pragma acc parallel loop copy(x[0:n<1?1:n])
  for (int i = 0; i < n; i++) x[i] *= 3;
}
int main() {
  static double x[50000];
  for (int step = 0; step < 20; step++) scale(x, 50000);
}
END
gwcxx -O1 -acc --device=emulator "$source" -o scale
exits 0 gangway profile --html page.html -- ./scale
lacks page.html '(src|href)="?(http|//)|@import'
browse page.html
NAME=$source holds seen.json <<'END'
import os
name = os.environ['NAME']
assert it['injected'] == 0 and it['cells'][0] == name + ':2' and it['cells'][2] == '20'
assert it['code'] == open(name).read().splitlines()
assert 'x[0:n<1?1:n]: 20 uploads, 8 MB' in it['notes'][0] and "'x' is copied" in it['advice'][0]
assert it['tip'][1] == name + ':2' and '#pragma acc' in it['clicked'] and it['points'] == 1
assert len(set(it['views'])) == it['pictures'] == 5
END

# A card that runs nothing, and says that each piece of work took 2 ms.
mkdir driver
cat >driver.c <<END
#define cuModuleLoadDataEx unused_load
#define cuLaunchKernel unused_launch
#include "$CHECKOUT/crates/runtime/tests/programs/fake_cuda.c"
#undef cuModuleLoadDataEx
#undef cuLaunchKernel
int cuModuleLoadDataEx(size_t *module) { GIVE(module, context); }
int cuLaunchKernel(void) { return OK; }
END
"$CLANG" -w -shared -fPIC driver.c -o driver/libcuda.so.1
gwcxx -O1 -acc --device=nvidia "$source" -o scale
LD_LIBRARY_PATH=driver exits 0 gangway profile --html page.html --json profile.json -- ./scale
holds profile.json <<'END'
[region] = it['regions']
assert 0 < region['seconds'] <= 0.04 and (region['timed_launches'], region['registers']) == (20, 1024)
assert region['device']['peak_bytes_per_second'] == 2 * 7000 * 7 / 8 and it['transfer_seconds'] == 0.08
END
browse page.html
holds seen.json <<<"assert it['roofs'] == 2"

cat >many.c <<'END'
#include <math.h>
int main(void) {
  static float a[8], late[1000];
  for (int step = 0; step < 500000; step++) {
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) a[i] += 1;
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) a[i] *= 0.5f;
  }
#pragma acc parallel loop // Its total is recorded after the span that it joins.
  for (int i = 0; i < 1000; i++) late[i] = sin(i);
}
END
gwcc -O1 -acc --device=host many.c -o many -lm
(ulimit -d 65536 && exits 0 gangway profile --keep kept --html many.html -- ./many)
[ "$(cat kept/* many.html | wc -c)" -lt 8000000 ] || fail "$(ls -l kept many.html)"
browse many.html
holds seen.json <<'END'
assert it['events'] == 1000001 and it['spans'] < 80000 and it['cells'][2] == '500,000'
assert len(set(it['views'])) >= 4
END
