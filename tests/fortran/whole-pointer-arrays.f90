! Flang gives its library the descriptors of whole pointers and allocatables, whose types do not show.
program whole_pointer_arrays
  implicit none
  type fields
    real, pointer :: old(:, :), new(:, :)
  end type
  type(fields) :: f
  real, pointer :: p(:), q(:), both(:)
  real, allocatable :: row(:)
  integer :: i

  allocate (both(0:9), f%old(9, 3), f%new(9, 3))
  both(:) = [(i, i=0, 9)]
  row = [10, 20, 30]
  p => both(1:)
  q => both(:8)
  !$acc data copy(both)
  !$acc kernels
  p = q
  f%new = spread(row, 1, 9)
  if (row(1) > 0) f%old = f%new
  f%new(:, 2) = p
  !$acc end kernels
  !$acc end data
  if (any(both /= [0, (i, i=0, 8)])) error stop 1
  if (any(f%old /= spread(row, 1, 9))) error stop 2
  if (any(f%new(:, 2) /= both(1:)) .or. any(f%new(:, 3) /= 30)) error stop 3
end program
