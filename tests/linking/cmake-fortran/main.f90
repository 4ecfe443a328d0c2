program main
  use squares
  use openacc
  integer :: total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 10
    total = total + square(i)
  end do
  if (total /= 385) error stop 1
end program
