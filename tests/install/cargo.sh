# `cargo install` of the last commit. The compiler's own speed does not matter here.
[ -n "${GANGWAY_TEST_INSTALL-}" ] || skip "slow; set GANGWAY_TEST_INSTALL=1"
. "$SUPPORT/tools.sh"
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0

git clone --quiet "$CHECKOUT" clone
export CARGO_INSTALL_ROOT=$PWD/installed CARGO_TARGET_DIR=$PWD/built
manual install/cargo | sed 's|URL|"file://$PWD/clone"|' >commands
sudo() { "$@" --simulate; }
install() (source commands)
GANGWAY_LLVM=/nowhere exits 1 install
has messages '^error: .*Gangway needs LLVM, Clang and Flang 22'
exits 0 install
# Cargo keeps a checkout of its own too.
checkout=$(grep -o '/[^ (]*/git/checkouts/clone-[0-9a-f]*' built/release/gangway.d | sort -u)
rm -rf clone built "$checkout" "${checkout/\/checkouts\//\/db\/}"

installed/bin/gwcc -acc "$SUPPORT/sum.c"
equal "$(./a.out)" 4950
PATH=$PWD/installed/bin:$PATH bash -c "$four_projects" >out
equal "$(grep -c 'is 500000500000' out)" 4
