# For the tests of `gangway profile`.
. "$SUPPORT/tools.sh"

# holds FILE: standard input is Python that makes assertions about the JSON file, which is `it`.
holds() {
  python3 -c "import json, sys
it = json.load(open(sys.argv[1]))
def line(source, mark):
    return next(number for number, text in enumerate(open(source), 1) if mark in text)
def advice(kind):
    return [each for each in it['advice'] if each['kind'] == kind]
try:
    exec(sys.stdin.read())
except AssertionError as error:
    sys.excepthook(*sys.exc_info())
    sys.exit(json.dumps({key: it[key] for key in it if key != 'traceEvents'})[:6000])" "$1"
}

# profiled SOURCE FLAG...: builds it for the emulator, and profiles it into `profile.json`.
profiled() {
  local compiler=gwcc
  case $1 in *.f90) compiler=gwfc ;; *.cpp | *.cu) compiler=gwcxx ;; esac
  $compiler -O1 --device=emulator "$@" -o program
  exits 0 gangway profile --json profile.json -- ./program
}
