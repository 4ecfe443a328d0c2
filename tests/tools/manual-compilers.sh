# Runs the manual's commands that no other test takes, on stand-ins for the sources that they name.
. "$SUPPORT/tools.sh"
offline

# A block that would escape the tests is a fault.
manual --audit "$CHECKOUT"
mkdir -p faulty/benches
touch faulty/benches/README.md
printf '%s\n' Text '' '    gwcc a.c' '' '```bash' ls '```' '```console' '# ls' '```' >faulty/README.md
refused 'gwcc a.c" is indented' manual --audit faulty
equal "$(wc -l <messages)" 3

stand_in() {
  local templates=$CHECKOUT/crates/gangway/templates
  case $1 in
    tool.c) sed -n '/^```c$/,/^```$/{/^```/!p}' "$page" ;;
    kernel.c) cat "$SUPPORT/debugged/kernel.c" ;;
    *.c) cat "$templates/main.c" ;;
    *.cpp) cat "$templates/main.cpp" ;;
    *.cu) cat "$templates/main.cu" ;;
    *.f90) cat "$templates/"{vectors,main}.f90 ;;
  esac >"$1"
}

for page in "$CHECKOUT/README.md" "$CHECKOUT"/docs/*.md; do
  name=$(basename "$page" .md)
  mkdir "$name"
  (
    cd "$name"
    manual tools/manual-compilers "$name" >commands
    ln -s "$CHECKOUT"/{examples,crates} .
    for source in $(grep -Eow '[a-z_-]+\.(c|cpp|cu|f90)' commands || true); do stand_in "$source"; done
    echo 'cmake_minimum_required(VERSION 3.21)
project(stand_in C)
find_package(OpenACC REQUIRED)' >CMakeLists.txt
    source commands >out </dev/null
  )
done
has profiler/out '^jacobi.c:[0-9]+: main_[0-9]+_gpu'
has checker/out '\$1 = 3'
has runtime/out ' ns'
