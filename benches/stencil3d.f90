! stencil3d.c with assumed-shape arguments.
include 'bench.inc'

program main
  use bench
  implicit none
  real(8), allocatable :: u(:, :, :), v(:, :, :)
  type(timer) :: t
  integer :: n, j, k

  n = size_arg(512, 320, 64)
  allocate(u(n, n, n), v(n, n, n))
  call fill(u, size(u))
  !$acc data copyin(u) copyout(v)
  do while (again(t))
    call sweep(u, v)
  end do
  !$acc end data
  do k = 2, n - 1
    do j = 2, n - 1
      call check(v(2:n - 1, j, k), 0.4d0 * u(2:n - 1, j, k) + 0.1d0 * (u(:n - 2, j, k) + u(3:, j, k) &
        + u(2:n - 1, j - 1, k) + u(2:n - 1, j + 1, k) + u(2:n - 1, j, k - 1) + u(2:n - 1, j, k + 1)), 1d-14)
    end do
  end do
  call report('stencil3d', t)
contains
  subroutine sweep(u, v)
    real(8), intent(in) :: u(:, :, :)
    real(8), intent(out) :: v(:, :, :)
    integer :: i, j, k
    !$acc parallel loop collapse(3) present(u, v)
    do k = 2, size(u, 3) - 1
      do j = 2, size(u, 2) - 1
        do i = 2, size(u, 1) - 1
          v(i, j, k) = 0.4d0 * u(i, j, k) + 0.1d0 * (u(i, j, k - 1) + u(i, j, k + 1) + u(i, j - 1, k) &
            + u(i, j + 1, k) + u(i - 1, j, k) + u(i + 1, j, k))
        end do
      end do
    end do
  end subroutine
end program
