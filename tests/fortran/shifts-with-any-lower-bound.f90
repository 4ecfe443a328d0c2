! Flang's own inlining of these is wrong for a negative shift, and for lower bounds other than 1.
module shifts
  implicit none
contains
  subroutine check(a, got, shift, along, is_circular)
    integer, intent(in) :: a(:, :), got(:, :), shift, along
    logical, intent(in) :: is_circular
    integer :: i, j, from(2), want
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        from = [i, j]
        from(along) = from(along) + shift
        if (is_circular) from(along) = modulo(from(along) - 1, size(a, along)) + 1
        want = 0
        if (from(along) >= 1 .and. from(along) <= size(a, along)) want = a(from(1), from(2))
        if (got(i, j) /= want) error stop 'an element is in the wrong place'
      end do
    end do
  end subroutine

  subroutine assumed_shape(a, r, shift)
    integer :: a(0:, -2:), r(:, :, :), shift
    !$acc kernels
    r(:, :, 1) = cshift(a, shift) !//~ info: gang, vector
    r(:, :, 2) = CSHIFT (dim=2, shift=-1, array = a)
    r(:, :, 3) = eoshift(a, shift)
    !$acc end kernels
  end subroutine

  subroutine on_the_host(n, m, a, r, shift)
    integer :: n, m, a(0:n - 1, m), r(n, m, 3), shift
    r(:, :, 1) = cshift(cshift(a, -1), shift + 1)
    r(:, :, 2) = cshift(a, -1, 2)
    r(:, :, 3) = eoshift(a, shift, dim=1)
  end subroutine
end module

program shifts_with_any_lower_bound
  use shifts
  implicit none
  integer, allocatable :: a(:, :), r(:, :, :)
  integer :: n, m, shift, round, i
  n = 9 + command_argument_count()
  m = n - 2
  allocate (a(n, m), r(n, m, 3))
  a(:, :) = reshape([(i, i=1, n*m)], [n, m])
  do shift = -11, 11, 3
    do round = 1, 2
      if (round == 1) call assumed_shape(a, r, shift)
      if (round == 2) call on_the_host(n, m, a, r, shift)
      call check(a, r(:, :, 1), shift, 1, .true.)
      call check(a, r(:, :, 2), -1, 2, .true.)
      call check(a, r(:, :, 3), shift, 1, .false.)
    end do
  end do
end program
