! Clauses that give variables other storage, and Fortran's own operators.
subroutine work(n, a, total, bins, scratch)
  implicit none
  integer :: n, a(n), total, bins(0:3), scratch(n), i, j
  !$acc parallel loop gang private(scratch) reduction(+:total, bins)
  do j = 1, n
    !$acc loop vector private(i, j)
    do i = 1, n
      scratch(i) = i * j
    end do
    a(j) = scratch(n + 1 - j)
    total = total + a(j)
    bins(mod(j, 4)) = bins(mod(j, 4)) + 1
  end do
  !$acc parallel loop
  do j = 1, n
    do i = 1, n
      if (i == j) exit
      if (i == 1) cycle
      call step()
    end do
  end do
contains
  subroutine step()
    a(j) = a(j) + i
  end subroutine
end subroutine

program main
  implicit none
  integer, parameter :: n = 40
  integer :: a(n), bins(0:3), scratch(n), total, i, j, bits(3), first(4)
  integer, allocatable :: own(:)
  logical :: every, some, even, odd
  complex(8) :: z, added, turned
  real :: most
  common /shared/ most, first

  total = 0
  bins = 1
  call work(n, a, total, bins, scratch)
  if (total /= 11480 .or. any(bins /= 11)) error stop 1
  if (any(a /= [((n + 1 - j) * j + max(j * (j - 1) / 2 - 1, 0), j=1, n)])) error stop 2

  every = .true.; some = .false.; even = .true.; odd = .false.
  added = 0; turned = 1; most = 0; bits = [-1, 0, 0]
  !$acc parallel loop reduction(.and.:every) reduction(.or.:some) reduction(.eqv.:even) &
  !$acc reduction(.neqv.:odd) reduction(+:added) reduction(*:turned) reduction(max:most) &
  !$acc reduction(ior:bits(2:2))
  do i = 1, n + 1
    every = every .and. i > 0
    some = some .or. i == 17
    even = even .eqv. i > 3
    odd = odd .neqv. i > 2
    z = cmplx(i, -i, 8)
    added = added + z
    turned = turned * (0, 1)
    most = max(most, real(mod(7 * i, 30)))
    bits(2) = ior(bits(2), i)
  end do
  if (.not. every .or. .not. some .or. even .or. .not. odd) error stop 3
  if (added /= (861, -861) .or. turned /= (0, 1) .or. most /= 29 .or. any(bits /= [-1, 63, 0])) error stop 4

  first = [1, 2, 3, 4]
  allocate(own(-2:2))
  !$acc parallel loop firstprivate(first) private(own) copyout(a)
  do i = 1, n
    own = i
    a(i) = first(mod(i, 4) + 1) + sum(own)
  end do
  if (any(a /= [(mod(i, 4) + 1 + 5 * i, i=1, n)])) error stop 5

  !$acc serial copy(/shared/)
  most = first(4)
  first(1) = 9
  !$acc end serial
  if (most /= 4 .or. first(1) /= 9) error stop 6
end program
