!//~ flags: -mp=gpu
! The device constructs, those inside them, and the rules for variables with no clause.
module checks
  implicit none
  integer :: calls = 0
  !$omp declare target(calls)
  !$omp declare reduction(total : integer : omp_out = omp_out + omp_in) initializer(omp_priv = 0)
contains
  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  ! The host may call this too, so its constructs are Flang's.
  subroutine scale(a, n, factor)
    !$omp declare target
    integer, intent(in) :: n
    real, intent(inout) :: a(n)
    real, intent(in) :: factor
    integer :: i
    !$omp parallel do
    do i = 1, n
      a(i) = a(i) * factor
    end do
    calls = calls + 1
  end subroutine
end module

program main
  !$ use omp_lib
  use checks
  implicit none
  integer, parameter :: n = 300
  real :: a(n), table(8, n), row(8), sums(n)
  integer :: i, j, k, count, last, teams(4), highest
  integer, target :: kept
  logical :: has_memory, is_host, all_even
  !$ has_memory = &
  !$ & omp_get_num_devices() > 0

  a = [(i, i=1, n)]
  count = 0
  all_even = .true.
  !$OMP TARGET TEAMS DISTRIBUTE PARALLELDO SIMD MAP(TO: a) &
  !$OMP& REDUCTION(total: count) REDUCTION(.and.: all_even)
  do i = 1, n !//~ info: gang, vector
    count = count + int(a(i))
    all_even = all_even .and. mod(int(a(i)), 2) == 0
  end do
  call expect(count == n * (n + 1) / 2 .and. .not. all_even, 'reductions')

  !$omp target teams distribute private(row) map(from: table, sums)
  do j = 1, n
    row = [(k, k=1, 8)]
    sums(j) = 0
    !$omp parallel do
    do i = 1, 8
      table(i, j) = row(i) * j
    end do
    !$omp end parallel do
    sums(j) = sum(table(:, j))
  end do
  !$omp end target teams distribute
  call expect(all(sums == 36 * a), 'a loop in a team')

  ! A scalar is firstprivate even inside a construct that maps it, unless it is a target.
  k = 1
  kept = 1
  !$omp target data map(k)
  k = 2
  !$omp target map(from: last, is_host, count)
  last = k
  k = 3
  kept = 3
  is_host = omp_is_initial_device()
  count = omp_get_device_num()
  !$omp end target
  call expect(last == 2 .and. k == 2 .and. kept == 3, 'scalars')
  !$omp end target data
  call expect((is_host .neqv. has_memory) .and. count == 0, 'the device')

  !$omp target if(k < 0) map(from: is_host)
  block
    is_host = omp_is_initial_device()
  end block
  call expect(is_host, 'if')

  k = 5
  row = 1
  !$omp target defaultmap(tofrom: scalar) defaultmap(firstprivate: aggregate)
  row(2) = 4
  k = k + int(sum(row))
  !$omp end target
  call expect(k == 16 .and. all(row == 1), 'defaultmap')

  k = 7
  !$omp target teams distribute default(private) shared(a) lastprivate(last)
  do i = 1, n
    k = 2 * i
    a(i) = k
    last = k
  end do
  call expect(k == 7 .and. last == 2 * n .and. a(n) == 2 * n, 'default')

  teams = 0
  !$omp target map(teams)
  !$omp teams num_teams(4)
  teams(omp_get_team_num() + 1) = omp_get_num_teams()
  !$omp end teams
  !$omp end target
  call expect(all(teams == 4), 'teams')

  count = 0
  !$omp target teams num_teams(2) thread_limit(5) reduction(+: count)
  !$omp parallel private(k) reduction(+: count)
  k = omp_get_thread_num()
  count = count + 2**k
  !$omp end parallel
  !$omp end target teams
  call expect(count == merge(62, 2, has_memory), 'threads')

  count = 0
  highest = 0
  k = 0
  !$omp target parallel map(count, highest, k, row)
  !$omp do
  do i = 1, n
    !$omp atomic compare
    if (highest < i) highest = i
    !$omp critical (counting)
    count = count + 2
    !$omp end critical (counting)
  end do
  !$omp enddo nowait
  !$omp barrier
  !$omp sections
  !$omp section
  !$omp atomic
  k = k + 1
  !$omp section
  !$omp atomic update
  k = k + 10
  !$omp end atomic
  !$omp end sections
  !$omp flush
  !$omp single
  !$omp task
  row(1) = 9
  !$omp end task
  !$omp taskwait
  !$omp end single
  !$omp end target parallel
  call expect(count == 2 * n .and. highest == n .and. k == 11 .and. row(1) == 9, 'inner constructs')

  !$omp target
  call scale(a, n, 0.5)
  !$omp end target
  !$omp target update from(calls)
  call expect(a(n) == n .and. calls == 1, 'a procedure with its own threads')

  count = 0
  !$omp target teams loop reduction(+: count)
  do concurrent (i = 1:8, j = 1:n)
    count = count + 1
  end do
  !$omp metadirective when(implementation={vendor(llvm)}: target teams loop) otherwise(parallel do)
  do i = 1, n
    a(i) = merge(1, 0, omp_is_initial_device())
  end do
  call expect(count == 8 * n .and. (all(a == 0) .eqv. has_memory), 'do concurrent and metadirective')
end program
