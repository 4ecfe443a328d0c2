# A file with no directive needs the same care for its shifts.
source=$SUPPORT/../fortran/shifts-with-any-lower-bound.f90
gwfc -O2 "$source" -o serial
./serial 2>messages
empty messages
grep -v '!\$acc' "$source" >plain.f90
gwfc -O2 -acc -c plain.f90
nm plain.o >symbols
lacks symbols __gangway_
gwfc plain.o -o plain
./plain
