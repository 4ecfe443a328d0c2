program main
  implicit none
  integer, parameter :: n = 500
  integer :: i, count, tickets(n), list(n), bins(0:6), top, bits, swapped, seen(n), mixed
  real :: total
  real(8) :: least, scale
  complex :: z
  logical :: flag

  count = 0; bins = 0; top = 0; bits = 0; swapped = 0; mixed = 0
  total = 0; least = 1d9; scale = 1; z = 0; flag = .true.
  !$acc parallel loop copy(count, bins, top, bits, swapped, mixed, total, least, scale, z, flag)
  do i = 1, n
    !$acc atomic
    bins(mod(i, 7)) = bins(mod(i, 7)) + 1
    !$acc atomic update
    total = 0.5 + total
    !$acc end atomic
    !$acc atomic
    top = max(mod(i, 91), top, 3)
    !$acc atomic
    least = min(least, 1d0 * i)
    !$acc atomic
    bits = ior(bits, i)
    !$acc atomic
    mixed = mixed + 2.25
    !$acc atomic
    z = z + (1, -2)
    !$acc atomic
    flag = flag .neqv. i <= 3
    if (i <= 10) then
      !$acc atomic
      scale = scale * 2
    end if
    !$acc atomic capture
    count = count + 1
    tickets(i) = count
    !$acc end atomic
    !$acc atomic write
    list(tickets(i)) = i
    !$acc atomic capture
    seen(i) = swapped
    swapped = i
    !$acc end atomic
  end do
  if (any(bins /= [71, 72, 72, 72, 71, 71, 71]) .or. total /= 250 .or. top /= 90 .or. least /= 1) error stop 1
  if (bits /= 511 .or. mixed /= 2 * n .or. z /= (500, -1000) .or. flag .or. scale /= 1024) error stop 2
  if (count /= n .or. any(list(tickets) /= [(i, i=1, n)])) error stop 3
  if (sum(seen) + swapped /= n * (n + 1) / 2) error stop 4
end program
