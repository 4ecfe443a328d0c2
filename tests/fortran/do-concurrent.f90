!//~ flags: -stdpar
program main
  implicit none
  integer, parameter :: n = 30
  real(8) :: a(n, n), t, total, start
  integer :: i, j

  i = -5
  start = 2
  a = 0
  do concurrent (i = 1:n, j = 1:n:2, i /= j) local(t) local_init(start) !//~ info: implicit copy(a)
    t = i + 100 * j
    start = start + t
    a(i, j) = start
  end do
  if (i /= -5 .or. start /= 2 .or. a(2, 3) /= 304 .or. a(3, 3) /= 0 .or. a(1, 2) /= 0) error stop 1

  total = 0
  columns: do concurrent (integer(8) :: k = 1:n) reduce(+:total) !//~ info: reduction(+:total)
    if (k == 2) cycle columns
    total = total + k
  end do columns
  if (total /= 463) error stop 2

  !$acc kernels
  do 10 concurrent (j = 1:n) !//~ no-info: sequential
    do concurrent (i = 1:n)
      a(mod(7 * i, n) + 1, j) = i
    end do
10 continue
  !$acc end kernels
  !$acc parallel loop gang vector reduction(max:total)
  do concurrent (i = 1:n, j = 1:n)
    total = max(total, 100 * a(i, j))
  end do
  if (total /= 3000 .or. a(8, 5) /= 1) error stop 3
end program
