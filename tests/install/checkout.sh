# The manual's `cargo xtask` commands, in a clone of the last commit.
[ -n "${GANGWAY_TEST_INSTALL-}" ] || skip "slow; set GANGWAY_TEST_INSTALL=1"
. "$SUPPORT/tools.sh"
unset GANGWAY_TEST_INSTALL CARGO_TARGET_DIR
export XDG_CACHE_HOME=${downloads%/*} CARGO_PROFILE_RELEASE_OPT_LEVEL=0

# Each does a small part of its work.
cargo() {
  case "$2 ${3-}" in
    'test generated') set -- "${@/#100/1}" ;;
    test*) set -- "$@" examples/jacobi ;;
    'bench --only') set -- "${@/nvidia/multicore}" ;;
    bench*) set -- "$@" --only triad --size small --runs 1 ;;
  esac
  command cargo "$@"
}

mkdir -p OpenACCV-V/Tests
cp "$SUPPORT/sum.c" OpenACCV-V/Tests/atomic.c
git clone --quiet "$CHECKOUT" clone
# Brackets hold what is optional.
manual install/checkout | tr -d '[]' | sed 's|~/|../|' >commands
(cd clone && source ../commands) >out
has out '^\$ \./jacobi'
has out ' passed, 0 failed'
rm -r clone
.local/bin/gwcc -acc "$SUPPORT/sum.c"
equal "$(./a.out)" 4950
