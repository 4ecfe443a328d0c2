module vectors
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
contains
  function total(x) result(s)
    real(real64), intent(in) :: x(:)
    real(real64) :: s
    integer :: i

    s = 0
    !$acc parallel loop copyin(x) reduction(+: s)
    do i = 1, size(x)
      s = s + x(i)
    end do
  end function
end module
