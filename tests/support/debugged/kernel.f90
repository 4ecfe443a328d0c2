subroutine smooth(n, a, factor)
  implicit none
  integer :: n, i, j
  real(8) :: a(0:n, 2), factor, scaled
  real(8), allocatable :: b(:, :)
  allocate(b(-1:n, 2), source=3d0)
  b(2, 2) = 7
  !$acc parallel loop collapse(2) copy(a) copyin(b)
  do j = 1, 2
    do i = 0, n
      scaled = factor * a(i, j)
      a(i, j) = scaled + b(i, j) ! in loop
    end do
  end do
end subroutine

program main
  real(8) :: a(0:4, 2) = reshape([(k, k=0, 9)], [5, 2])
  call smooth(4, a, 0.5d0)
  if (a(2, 2) /= 10.5d0) error stop
end program
