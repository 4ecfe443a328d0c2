! Array statements and reduction intrinsics run in parallel under kernels.
program main
  implicit none
  integer, parameter :: n = 37, m = 21
  real(8), allocatable :: a(:, :), b(:, :), old(:, :)
  real(8) :: total, change, least, inner, length, rows(n)
  integer :: i, j, positive, largest, at(2)
  logical :: some, every

  a = reshape([(sin(real(i, 8)), i=1, n * m)], [n, m])
  old = a
  allocate(b(n, m))
  !$acc kernels
  b = 2 * a + 1 !//~ no-info: sequential
  total = sum(b) !//~ info: reduction(+
  change = maxval(abs(a - b)) !//~ info: reduction(max
  least = minval(b, mask=a > 0) !//~ info: reduction(min
  largest = maxval(nint(10 * a)) !//~ info: reduction(max
  positive = count(a > 0) !//~ no-info: sequential
  inner = dot_product(a(:, 1), b(:, 2)) !//~ info: reduction(+
  length = norm2(a) !//~ info: reduction(+
  some = any(a > 0.99d0) !//~ no-info: sequential
  every = all(a > 0) !//~ no-info: sequential
  rows = sum(a, dim=2)
  at = maxloc(a)
  !$acc end kernels
  if (any(abs(b - (2 * a + 1)) > 1d-14) .or. abs(total - sum(b)) > 1d-10) error stop 1
  if (change /= maxval(abs(a - b)) .or. least /= minval(b, mask=a > 0) .or. largest /= 10) error stop 2
  if (positive /= count(a > 0) .or. .not. some .or. every .or. any(at /= maxloc(a))) error stop 3
  if (abs(inner - dot_product(a(:, 1), b(:, 2))) + abs(length - norm2(a)) > 1d-11) error stop 4
  if (any(abs(rows - sum(a, dim=2)) > 1d-12)) error stop 5

  ! Each side overlaps the other.
  !$acc kernels
  a(:, 1) = a(:, m) !//~ no-info: sequential
  a(2:n, :) = a(1:n - 1, :) + 1 !//~ no-info: sequential
  where (a > 1) !//~ no-info: sequential
    a = 0
  elsewhere
    a = -a
  end where
  forall (i=1:m, j=1:m, i /= j) a(i, j) = a(j, i) !//~ no-info: sequential
  !$acc end kernels
  old(:, 1) = old(:, m)
  old(2:n, :) = old(1:n - 1, :) + 1
  old = merge(0d0, -old, old > 1)
  old(:m, :) = transpose(old(:m, :))
  if (any(a /= old)) error stop 6

  ! Each iteration has a temporary of its own.
  !$acc parallel loop
  do j = 1, m
    a(:, j) = a(size(a, 1):1:-1, j) * j
  end do
  if (any(a /= old(n:1:-1, :) * spread([(j, j=1, m)], 1, n))) error stop 7
end program
