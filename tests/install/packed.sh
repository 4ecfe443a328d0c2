# The archive's contents, made of the toolchain under test. A user without root moves them, and builds
# in each language on this machine with its compilers, headers and libraries hidden.
[ "$(id -u)" = 0 ] && unshare --mount --net true || skip "hiding the compilers needs root, and namespaces"
here=$PWD
(cd "$SUPPORT" && cargo xtask pack "$(dirname "$(command -v gwcc)")/.." "$here/packed")
. "$SUPPORT/tools.sh"
trap 'rm -rf packed' EXIT

export four_projects LLVM=$(realpath "$(dirname "$CLANG")/..")
unshare --mount --net bash >out <<'END'
mount -t tmpfs none /run
mkdir '/run/my gangway'
install -d -o 4242 /run/home
mount --bind packed '/run/my gangway'
cd /run/home
for file in /usr/lib/x86_64-linux-gnu/{lib{LLVM,clang-cpp,omp}*.so*,crt?.o,libc.so} /usr/bin/{ld,ninja}; do
  [ ! -f "$file" ] || mount --bind /dev/null "$file"
done
for folder in "$LLVM" /usr/include /usr/lib/gcc; do mount -t tmpfs none "$folder"; done
setpriv --reuid=4242 --regid=4242 --clear-groups \
  env -i HOME=/run/home PATH='/run/my gangway/bin:/usr/bin' bash -c "$four_projects"
END
equal "$(grep -c 'is 500000500000' out)" 4
