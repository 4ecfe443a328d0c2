program main
  implicit none
  include 'openacc_lib.h'
  interface
    subroutine twice(n, a) bind(c)
      integer, value :: n
      real(8) :: a(*)
    end subroutine
    real(8) function halved(x) bind(c)
      !$acc routine seq
      real(8), value :: x
    end function
  end interface
  real(8) :: a(100)
  integer :: i

  a = 3
  call acc_copyin(a)
  call twice(100, a)
  !$acc parallel loop present(a)
  do i = 1, 100
    a(i) = halved(a(i) + 2 * i)
  end do
  call acc_copyout(a)
  if (any(a /= [(3 + i, i=1, 100)])) error stop 1
end program
