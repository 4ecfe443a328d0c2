. "$SUPPORT/checked.sh"
findings openacc.f90 gwfc -acc

cat >concurrent.f90 <<'END'
real :: w(10) = 1
do concurrent (i = 2:10)
  w(i) = w(i - 1) + 1
end do
end
END
gwfc -stdpar --check concurrent.f90 -o program
refused "^concurrent.f90:3:.*race: this iteration reads 'w\(2\)'" ./program
