. "$SUPPORT/tools.sh"
offline

gangway new heat --lang fortran
cd heat
equal "$(gangway run --device emulator)" 'The sum of 1 to 1000000 is 500000500000'

# Each file comes before the one whose module it needs.
rm src/*
echo 'use b; interface; integer function from_c() bind(c); end; end interface; print "(i0)", twice + from_c(); end' >src/a.f90
printf 'module b\nuse z\ninteger, parameter :: twice = 2 * n\nend\n' >src/b.F90
printf "module z\ninclude 'n.inc'\nend\n" >src/z.f90
echo 'integer, parameter :: n = 1' >src/n.inc
echo 'int from_c(void) { return 100; }' >src/c.c
equal "$(gangway run)" 102
echo 'integer, parameter :: n = 2' >src/n.inc
exits 0 gangway run --verbose
equal "$(cat out)" 104
lacks messages 'src/c\.c'
cp src/z.f90 src/y.f90
refused 'src/y.f90 and src/z.f90 both define the module z' gangway build
rm src/[yz].f90
refused "z\.mod" gangway build
cd ..

cat >ranks.f90 <<'END'
program ranks
  use mpi
  integer :: rank, error, i, part, total
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  part = 0
  !$acc parallel loop reduction(+: part)
  do i = 1, 50
    part = part + 50 * rank + i
  end do
  call mpi_reduce(part, total, 1, mpi_integer, mpi_sum, 0, mpi_comm_world, error)
  if (rank == 0) print '(i0)', total
  call mpi_finalize(error)
end program
END
equal "$(gangway run ranks.f90 --ranks 2 --device emulator)" 5050
sed -i "s/use mpi/include 'mpif.h'/" ranks.f90
eval "$(gangway mpi-env)"
mpifort -acc --device=multicore ranks.f90 -o wrapped
equal "$(mpirun -n 2 ./wrapped)" 5050
