! dot.c with assumed-shape arguments.
include 'bench.inc'

program main
  use bench
  implicit none
  real(8), allocatable :: x(:), y(:)
  real(8) :: got
  type(timer) :: t
  integer :: n

  n = size_arg(2**27, 2**25, 2**20)
  allocate(x(n), y(n))
  call fill(x, size(x))
  call fill(y, size(y))
  !$acc data copyin(x, y)
  do while (again(t))
    got = dot(x, y)
  end do
  !$acc end data
  call check(got, dot_product(x, y), 1d-10 * got)
  call report('dot', t)
contains
  real(8) function dot(x, y) result(total)
    real(8), intent(in) :: x(:), y(:)
    integer :: i
    total = 0
    !$acc parallel loop reduction(+:total) present(x, y)
    do i = 1, size(x)
      total = total + x(i) * y(i)
    end do
  end function
end program
