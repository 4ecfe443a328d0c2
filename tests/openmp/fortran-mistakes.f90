!//~ flags: -mp=gpu
subroutine mistakes(n, a)
  integer :: n, i
  real :: a(n), t
  !$omp target data !//~ error: needs a 'map' clause
  !$omp end target data
  !$omp target teams num_team(4) !//~ error: 'num_team' is not a clause of 'target teams'
  !$omp end target teams
  !$omp target teams distribute !//~ error: must be followed by a counted 'do' loop
  n = 0
  !$omp target teams loop reduction(total: n) !//~ error: unknown reduction 'total'
  do i = 1, 4
    n = n + i
  end do
  !$omp target teams loop default(none) shared(a, n)
  do i = 1, n
    a(i) = t !//~ error: 't' is in no clause, which 'default(none)' requires
  end do
  !$omp target defaultmap(none) map(a)
  a(1) = t !//~ error: 't' is in no clause, which 'defaultmap(none)' requires
  !$omp end target
  !$omp target map(mapper(deep), to: n) !//~ error: no 'declare mapper' ... 'deep'
  !$omp target update to(n) !//~ error: cannot stand inside the 'target' on line 22
  !$omp distribute !//~ error: cannot stand directly inside the 'target'
  do i = 1, n
    a(i) = 0
  end do
  !$omp cancel parallel !//~ error: 'cancel' is no directive that a device can run
  !$omp end parallel !//~ error: this 'end parallel' matches no directive; the 'target' on line 22
  return !//~ error: this statement leaves the 'target'
  !$omp end target
  !$omp end target data !//~ error: this 'end target data' matches no directive
  !$omp target !//~ error: this 'target' has no 'end target' before line 34
end subroutine
