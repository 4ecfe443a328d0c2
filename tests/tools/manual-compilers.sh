# Runs the commands of the README and of the pages that no other test follows, on stand-ins for the
# sources that they name. Those of `cargo xtask` are checked by its own tests.
. "$SUPPORT/tools.sh"
offline
followed=' install mpi projects remote slurm tutorial '

# A `console` block has its commands after `$`, and none runs past a remark that it needs a GPU.
commands() {
  awk '/^```/ { kind = substr($0, 4); next }
       /needs a GPU|cargo xtask/ { kind = "" }
       kind == "sh" { print }
       kind == "console" && sub(/^\$ /, "")' "$1"
}

stand_in() {
  local templates=$CHECKOUT/crates/gangway/templates
  case $1 in
    tool.c) sed -n '/^```c$/,/^```$/{/^```/!p}' "$page" ;;
    *.c) cat "$templates/main.c" ;;
    *.cpp) cat "$templates/main.cpp" ;;
    *.cu) cat "$templates/main.cu" ;;
    *.f90) cat "$templates/"{vectors,main}.f90 ;;
  esac >"$1"
}

for page in "$CHECKOUT/README.md" "$CHECKOUT"/docs/*.md; do
  name=$(basename "$page" .md)
  [[ $followed != *" $name "* ]] || continue
  mkdir "$name"
  (
    cd "$name"
    commands "$page" >commands
    ln -s "$CHECKOUT/examples" .
    for source in $(grep -Eow '[a-z_-]+\.(c|cpp|cu|f90)' commands || true); do stand_in "$source"; done
    echo 'cmake_minimum_required(VERSION 3.21)
project(stand_in C)
find_package(OpenACC REQUIRED)' >CMakeLists.txt
    source commands >out </dev/null
  )
done
has profiler/out '^jacobi.c:[0-9]+: main_[0-9]+_gpu'
