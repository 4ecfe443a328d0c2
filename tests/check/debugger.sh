command -v gdb >/dev/null || skip "gdb is not installed"
cp "$SUPPORT"/debugged/* .

# stops SOURCE CONDITION EXPRESSION...: prints each at the line marked "in loop", on both devices.
stops() {
  local line commands=() expression
  line=$(grep -n 'in loop' "$1" | cut -d: -f1)
  for expression in "${@:3}"; do commands+=(-ex "print $expression"); done
  for device in host emulator; do
    GANGWAY_DEVICE=$device gdb -nx -batch -ex "break $1:$line if $2" -ex run "${commands[@]}" \
      -ex delete -ex continue ./program >$device 2>&1
    ! grep -Eiq 'ptrace|not permitted' $device || skip "gdb may not trace programs here"
    has $device 'exited normally'
  done
  equal "$(values host)" "$(values emulator)"
}
values() { sed -n 's/^\$[0-9]* = //p' "$1" | paste -sd '|'; }

gwcc -g -O0 -acc --device=emulator kernel.c -o program
stops kernel.c 'i == 3' n factor scaled 'x[i]' 'y[i]' sum j 'own[2]' fixed box.weight 'table[1]'
equal "$(values host)" '8|2.5|7.5|3|30|20|8|5|{1, 2, 3}|1.5|6'

gwcxx -g -O0 -mp --device=emulator kernel.cpp -o program
stops kernel.cpp 'i == 3' moved size 'cells[2]' 'by + 0'
equal "$(values host)" '3.5|6|2.5|0.5'

gwfc -g -O0 -acc --device=emulator kernel.f90 -o program
stops kernel.f90 'i == 2 .and. j == 2' factor scaled 'a(i, j)' 'a(3, j)' 'b(i, j)'
equal "$(values host)" '0.5|3.5|7|8|7'

# Gangs that share a loop, and an optional array that is absent.
gwcc -g -O0 -acc --device=emulator "$SUPPORT/../compute/gangs-count-their-share.c" -o program -lm
./program
gwfc -g -O0 -acc --device=emulator "$SUPPORT/../fortran/arrays-of-every-kind.f90" -o program
./program
