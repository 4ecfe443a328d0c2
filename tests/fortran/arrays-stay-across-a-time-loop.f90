!//~ flags: -stdpar
module shared
  implicit none
  real :: source(20) = 1
contains
  subroutine double_source()
    source = 2 * source
  end subroutine
end module

program main
  use shared
  implicit none
  integer, parameter :: n = 20
  real :: u(n), next(n), seen(n), change
  integer :: step, i

  u = 0
  seen = 0
  ! The host reads `seen` and may change `source`, so only the other two stay.
  do step = 1, 10 !//~ info: copy(u)
    !//~^ info: copy(next)
    !//~^^ no-info: seen
    !//~^^^ no-info: source
    change = 0
    do concurrent (i = 1:n) reduce(max:change)
      next(i) = u(i) + source(i)
      change = max(change, next(i) - u(i))
    end do
    do concurrent (i = 1:n)
      u(i) = next(i)
      seen(i) = u(i)
    end do
    if (seen(n) /= 2**step - 1) error stop 1
    if (change > 5) exit
    call double_source()
  end do
  if (step /= 4 .or. any(u /= 15) .or. any(next /= 15)) error stop 2

  do step = 1, 3 !//~ info: copyin(source)
    do concurrent (i = 1:n)
      u(i) = u(i) + source(i)
    end do
    if (mod(step, 5) == 0) print *, step
  end do
  if (any(u /= 39)) error stop 3
end program
