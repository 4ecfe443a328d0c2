! Private arrays reach procedures through descriptors, and Flang's library is spelt out for a GPU.
module helpers
  implicit none
  type :: point
    real :: x = 0, y = 0
  end type
  type :: counter
    integer, allocatable :: value
  end type
contains
  pure function doubled(v)
    real, intent(in) :: v(:)
    real :: doubled(size(v))
    doubled = 2 * v
  end function

  subroutine reverse(v)
    real, intent(inout) :: v(:)
    real, allocatable :: work(:)
    work = v(size(v):1:-1)
    v = work
  end subroutine

  pure real function distance(x, y)
    real, intent(in) :: x, y
    type(point) :: p
    integer :: k
    p = point(y=y)
    do k = 1, 1
      associate (own => p)
        own%x = x
      end associate
    end do
    distance = norm2([p%x, p%y])
  end function

  subroutine add_all(a, step)
    real, intent(inout) :: a(:)
    real, intent(in) :: step
    integer :: i
    !$acc parallel loop
    do i = 1, size(a)
      associate (same => step, twice => 2 * step)
        a(i) = a(i) + same + twice
      end associate
    end do
  end subroutine
end module

program main
  use helpers
  implicit none
  integer, parameter :: n = 70
  real, target :: table(3, n), lengths(n)
  real :: row(3), outer(3, n)
  real, allocatable :: own(:)
  real, pointer :: column(:)
  type(counter) :: c
  integer :: i

  allocate(own(3))
  !$acc parallel loop private(row, own, column) copyout(table, lengths)
  do i = 1, n
    row = [1, 2, i]
    own = doubled(row)
    call reverse(own)
    table(:, i) = own
    column => table(:, i)
    lengths(i) = distance(3., 4.)
    if (associated(column, table(:, 1)) .or. is_near(real(i), 2.)) lengths(i) = 0
  end do
  if (any(table(1, :) /= [(2 * i, i=1, n)]) .or. any(table(3, :) /= 2)) error stop 'private arrays'
  if (any(lengths(:2) /= 0) .or. any(lengths(3:) /= 5)) error stop 'intrinsics'

  call add_all(lengths, 1.)
  if (lengths(n) /= 8) error stop 'associate names'

  row = [1, 2, 3]
  !$acc kernels
  outer = spread(row, 2, n) * spread(lengths, 1, 3) !//~ info: gang
  !$acc end kernels
  if (any(outer(:, n) /= 8 * row) .or. outer(2, 1) /= 6) error stop 'spread'

  allocate(c%value, source=1)
  !$acc serial copy(c%value)
  c%value = c%value + 1
  !$acc end serial
  if (c%value /= 2) error stop 'an allocatable scalar'
contains
  logical function is_near(x, y)
    real, intent(in) :: x, y
    is_near = abs(x - y) < 0.5
  end function
end program
