# Bash reads this before each test script. The script starts in an empty folder of its own.
unset BASH_ENV
set -Eeuo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR

fail() {
  echo "line ${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

skip() {
  echo "$*"
  exit 77
}

# has FILE PATTERN, lacks FILE PATTERN: extended regular expressions.
has() { grep -Eq -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(head -40 "$1")"; }
lacks() { ! grep -Eq -- "$2" "$1" || fail "$1 has '$2':"$'\n'"$(grep -E -- "$2" "$1" | head)"; }

empty() { [ ! -s "$1" ] || fail "$1 is not empty:"$'\n'"$(head -40 "$1")"; }
absent() { [ ! -e "$1" ] || fail "$1 exists"; }
equal() { [ "$1" = "$2" ] || fail "got '$1', not '$2'"; }

# refused PATTERN COMMAND...: the command exits with 1 and says PATTERN, in the file `messages`.
refused() {
  local pattern=$1 status=0
  shift
  "$@" 2>messages || status=$?
  [ $status = 1 ] || fail "'$*' exited with $status:"$'\n'"$(cat messages)"
  has messages "$pattern"
}

# launches COMMAND...: the program succeeds, and a kernel of it really runs on the emulator.
launches() {
  GANGWAY_DEVICE=emulator GANGWAY_NOTIFY=1 "$@" 2>notified || fail "$(cat notified)"
  has notified launch
}
