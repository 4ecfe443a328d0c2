program main
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use vectors, only: total
  implicit none
  real(real64), allocatable :: x(:)
  character(32) :: argument
  integer :: i, n

  n = 1000
  if (command_argument_count() > 0) then
    call get_command_argument(1, argument)
    read (argument, *) n
  end if
  allocate (x(n))
  do i = 1, n
    x(i) = i
  end do
  print '(a, i0, a, i0)', 'The sum of 1 to ', n, ' is ', nint(total(x), int64)
end program
