! jacobi.c with assumed-shape arguments.
include 'bench.inc'

program main
  use bench
  implicit none
  real(8), allocatable :: a(:, :), next(:, :), old(:, :)
  real(8) :: got
  type(timer) :: t
  integer :: n

  n = size_arg(8192, 4096, 512)
  allocate(a(n, n), next(n, n))
  call fill(a, size(a))
  !$acc data copy(a) create(next)
  do while (again(t))
    got = iterate(a, next)
  end do
  ! One more iteration, from a known state, is the one checked.
  !$acc update self(a)
  old = a
  got = iterate(a, next)
  !$acc end data
  next(2:n - 1, 2:n - 1) = 0.25d0 * (old(:n - 2, 2:n - 1) + old(3:, 2:n - 1) + old(2:n - 1, :n - 2) + old(2:n - 1, 3:))
  call check(a(2:n - 1, 2:n - 1), next(2:n - 1, 2:n - 1), 1d-14)
  call check(got, maxval(abs(a - old)), 1d-14)
  call report('jacobi', t)
contains
  real(8) function iterate(a, next) result(error)
    real(8), intent(inout) :: a(:, :), next(:, :)
    integer :: i, j
    error = 0
    !$acc parallel loop reduction(max:error) present(a, next)
    do j = 2, size(a, 2) - 1
      !$acc loop reduction(max:error)
      do i = 2, size(a, 1) - 1
        next(i, j) = 0.25d0 * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
        error = max(error, abs(next(i, j) - a(i, j)))
      end do
    end do
    !$acc parallel loop present(a, next)
    do j = 2, size(a, 2) - 1
      !$acc loop
      do i = 2, size(a, 1) - 1
        a(i, j) = next(i, j)
      end do
    end do
  end function
end program
