! triad.c with assumed-shape arguments.
include 'bench.inc'

program main
  use bench
  implicit none
  real(8), allocatable :: a(:), b(:), c(:)
  real(8) :: s
  type(timer) :: t
  integer :: n

  n = size_arg(2**27, 2**25, 2**20)
  allocate(a(n), b(n), c(n))
  call fill(b, size(b))
  call fill(c, size(c))
  call random_number(s)
  !$acc data copyin(b, c) copyout(a)
  do while (again(t))
    call triad(a, b, c, s)
  end do
  !$acc end data
  call check(a, b + s * c, 1d-14)
  call report('triad', t)
contains
  subroutine triad(a, b, c, s)
    real(8), intent(out) :: a(:)
    real(8), intent(in) :: b(:), c(:), s
    integer :: i
    !$acc parallel loop present(a, b, c)
    do i = 1, size(a)
      a(i) = b(i) + s * c(i)
    end do
  end subroutine
end program
