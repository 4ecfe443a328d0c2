! Dynamic components are attached, and procedures and names that stand for variables follow them.
module grids
  implicit none
  type :: grid
    real(8), allocatable :: u(:, :)
    real(8), pointer :: weights(:) => null()
    real(8) :: step
    integer :: n
  contains
    procedure :: advance
    procedure, non_overridable :: weight
  end type
contains
  pure real(8) function weight(this, i)
    !$acc routine seq
    class(grid), intent(in) :: this
    integer, intent(in) :: i
    weight = this%weights(i)
  end function

  subroutine advance(this)
    class(grid), intent(inout) :: this
    integer :: i, j
    !$acc parallel loop collapse(2) present(this%u)
    do j = 1, this%n
      do i = 1, this%n
        this%u(i, j) = this%u(i, j) + this%step * this%weight(i)
      end do
    end do
  end subroutine
end module

program main
  use grids
  implicit none
  type(grid) :: one, several(3)
  real(8), target :: weights(8)
  real(8), pointer :: column(:)
  real(8), allocatable, target :: table(:, :)
  integer :: i, k

  weights = [(i, i=1, 8)]
  one%n = 8
  one%step = 0.5d0
  !$acc enter data copyin(one, weights)
  allocate(one%u(8, 8), source=1d0)
  one%weights => weights
  !$acc enter data copyin(one%u) attach(one%weights)
  call one%advance()
  associate (u => one%u, last => one%u(:, 8))
    !$acc parallel loop
    do i = 1, 8
      block
        real(8) :: pair(2)
        pair = [u(i, 1), last(i)]
        last(i) = sum(pair)
      end block
    end do
  end associate
  !$acc exit data copyout(one%u) detach(one%weights)
  !$acc exit data delete(one)
  if (any(one%u(:, 1) /= 1 + weights / 2) .or. any(one%u(:, 8) /= 2 + weights)) error stop 1

  !$acc enter data copyin(several)
  do k = 1, 3
    allocate(several(k)%u(0:k, 2), source=real(k, 8))
    !$acc enter data copyin(several(k)%u)
  end do
  !$acc parallel loop gang present(several)
  do k = 1, 3
    !$acc loop vector
    do i = 0, ubound(several(k)%u, 1)
      several(k)%u(i, 2) = several(k)%u(i, 1) + i
    end do
  end do
  do k = 1, 3
    !$acc exit data copyout(several(k)%u)
    if (several(k)%u(k, 2) /= 2 * k) error stop 2
  end do

  allocate(table(8, 50))
  !$acc parallel loop private(column) copyout(table)
  do k = 1, 50
    column => table(:, k)
    column = k * weights
  end do
  if (any(table(8, :) /= [(8 * k, k=1, 50)])) error stop 3
  call through_an_internal_procedure(table, 2d0)
  if (any(table(1, :) /= [(3 * k, k=1, 50)])) error stop 4
contains
  subroutine through_an_internal_procedure(a, factor)
    real(8) :: a(:, :), factor
    !$acc parallel loop
    do k = 1, 50
      call add(a(1, k), factor)
    end do
  end subroutine

  subroutine add(x, factor)
    real(8) :: x, factor
    x = x + factor * k
  end subroutine
end program
