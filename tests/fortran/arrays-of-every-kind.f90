! Each kind of array reaches a region whole, with no clause, and with any strides.
module kinds
  implicit none
contains
  subroutine assumed_shape(a, b)
    real(8), intent(inout) :: a(0:, :)
    real(8), intent(in), optional :: b(:)
    integer :: i, j
    !$acc parallel loop collapse(2) !//~ info: implicit copy(a)
    do j = 1, size(a, 2) !//~ no-info: sequential
      do i = 0, ubound(a, 1)
        a(i, j) = a(i, j) + i + 100 * j
        if (present(b)) a(i, j) = a(i, j) + b(j)
      end do
    end do
  end subroutine

  subroutine gather(n, to, from, at, scale)
    integer, intent(in) :: n, at(n)
    real(8), intent(out) :: to(*)
    real(8), intent(in) :: from(-1:n - 2)
    real(8), intent(in), optional :: scale
    real(8) :: automatic(n)
    integer :: i
    !$acc data copyout(to(1:n)) create(automatic) copyin(scale)
    !$acc kernels
    do i = 1, n
      automatic(i) = from(at(i))
      if (present(scale)) automatic(i) = scale * automatic(i)
    end do
    to(1:n) = automatic
    !$acc end kernels
    !$acc end data
  end subroutine

  subroutine scalar_arguments(n, a, scratch, total)
    integer :: n, a(n), scratch, total, i
    !$acc parallel loop reduction(+:total)
    do i = 1, n
      scratch = 2 * i
      a(i) = scratch
      total = total + scratch
    end do
  end subroutine
end module

program main
  use kinds
  implicit none
  real(8), allocatable, target :: a(:, :)
  real(8), pointer :: p(:), q(:)
  real(8) :: want(12, 6), b(6), to(40), from(40)
  integer :: i, j, at(40), scratch, total

  allocate(a(12, 6), source=0d0)
  b = [(1000 * j, j=1, 6)]
  call assumed_shape(a, b)
  call assumed_shape(a(12:1:-2, 2:4))
  want = reshape([((i - 1 + 1100 * j, i=1, 12), j=1, 6)], [12, 6])
  want(12:1:-2, 2:4) = want(12:1:-2, 2:4) + reshape([((i + 100 * j, i=0, 5), j=1, 3)], [6, 3])
  if (any(a /= want)) error stop 1

  from = [(i, i=1, 40)]
  at = [(modulo(7 * i, 40) - 1, i=1, 40)]
  call gather(40, to, from, at)
  if (any(to /= at + 2)) error stop 2
  call gather(40, to, from, at, 3d0)
  if (any(to /= 3 * (at + 2))) error stop 3

  scratch = -1
  total = 1
  call scalar_arguments(40, at, scratch, total)
  if (total /= 1641 .or. at(40) /= 80) error stop 4

  ! The two pointers overlap, so the loop has to run in order.
  a = 1
  p => a(1:11, 1)
  q => a(2:12, 1)
  !$acc kernels copy(a)
  do i = 1, 11
    q(i) = q(i) + p(i)
  end do
  !$acc end kernels
  if (a(12, 1) /= 12) error stop 5

  ! Only the section moves.
  a = 0
  !$acc data copy(a)
  !$acc kernels
  a = 7
  !$acc end kernels
  !$acc update self(a(2:3, 2:5))
  if (any(a(2:3, 2:5) /= 7)) error stop 6
  a(1, :) = 9
  !$acc update device(a(1, :))
  !$acc end data
  if (any(a(1, :) /= 9) .or. any(a(2:, :) /= 7)) error stop 7
end program
