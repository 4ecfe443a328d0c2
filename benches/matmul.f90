! matmul.c with assumed-shape arguments.
include 'bench.inc'

program main
  use bench
  implicit none
  real(8), allocatable :: a(:, :), b(:, :), c(:, :), x(:), want(:)
  type(timer) :: t
  integer :: n

  n = size_arg(4096, 1024, 200)
  allocate(a(n, n), b(n, n), c(n, n), x(n))
  call fill(a, size(a))
  call fill(b, size(b))
  !$acc data copyin(a, b) copyout(c)
  do while (again(t))
    call multiply(a, b, c)
  end do
  !$acc end data
  ! c x = a (b x) for a random x tests every element in n^2 steps.
  call fill(x, size(x))
  want = matmul(a, matmul(b, x))
  call check(matmul(c, x), want, 1d-12 * want)
  call report('matmul', t)
contains
  subroutine multiply(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(out) :: c(:, :)
    real(8) :: total
    integer :: i, j, k
    !$acc parallel loop collapse(2) present(a, b, c)
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        total = 0
        do k = 1, size(a, 2)
          total = total + a(i, k) * b(k, j)
        end do
        c(i, j) = total
      end do
    end do
  end subroutine
end program
