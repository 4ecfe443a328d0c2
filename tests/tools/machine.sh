# `devices`, `doctor` and `setup`.
. "$SUPPORT/tools.sh"
offline

mkdir driver
"$CLANG" -w -shared -fPIC "$CHECKOUT/crates/runtime/tests/programs/fake_cuda.c" -o driver/libcuda.so.1
LD_LIBRARY_PATH=driver GANGWAY_LLVM=/nowhere exits 0 gangway devices
has out '^nvidia:1 +Fake +7\.7 +4\.0 GiB'
has out '^multicore'
LD_LIBRARY_PATH=driver exits 0 gangway devices --json
python3 -c 'import json; assert json.load(open("out"))["devices"][0]["memory_bytes"] == 1 << 32'

exits 0 gangway doctor
has out '^ok +gwfc'
has out '^ok +CUDA'
for part in multicore host emulator MPI; do has out "^ok +$part +ran a kernel"; done

echo 'int cuInit(unsigned flags) { return 803; }
int cuGetErrorString(int status, const char **text) { return *text = "a mismatch", 0; }' >stale.c
"$CLANG" -shared -fPIC stale.c -o driver/libcuda.so.1
LD_LIBRARY_PATH=driver GANGWAY_LLVM=/nowhere exits 1 gangway doctor
has out '^FAULT +LLVM'
has out 'to mend: sudo apt-get install clang-22'
has out '^FAULT +driver .*a mismatch'
has out 'to mend: sudo reboot'

# An installation without ptxas fetches it when a card is named, and trusts only the checksum.
prefix=$(realpath "$(dirname "$(command -v gwcc)")/..")
mkdir -p lacking/lib downloads
cp -r "$prefix/bin" lacking
cp -rs "$prefix/lib/gangway" lacking/lib
rm lacking/lib/gangway/ptxas
export GANGWAY_DOWNLOADS=$PWD/downloads
lacking/bin/gwcc -acc -c "$SUPPORT/sum.c"
refused 'cannot read .*\.whl, a copy of https' lacking/bin/gwcc -acc -gpu=cc80 -c "$SUPPORT/sum.c"
echo tampered >"$(grep -o "$PWD/downloads/[^,]*" messages)"
refused 'has the checksum' lacking/bin/gangway setup
absent lacking/lib/gangway/ptxas
rm -r lacking
