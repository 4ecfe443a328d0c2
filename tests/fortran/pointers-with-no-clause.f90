! Only a pointer's own bounds say how much of its target these regions may use.
program main
  implicit none
  integer, parameter :: n = 40
  real, target :: table(n, 2)
  real, pointer :: p(:)
  integer :: order(n), i

  order = [(n + 1 - i, i=1, n)]
  table = 0
  p => table(:, 2)
  !$acc parallel loop !//~ info: implicit copy(p)
  do i = 1, n
    p(order(i)) = i
  end do
  call negate(table(::2, 2))
  if (any(table(:, 1) /= 0) .or. table(1, 2) /= -n .or. table(n, 2) /= 1) error stop 1
contains
  subroutine negate(v)
    real, target :: v(:)
    !$acc parallel loop
    do i = 1, size(v)
      v(order(i) - n / 2) = -v(order(i) - n / 2)
    end do
  end subroutine
end program
