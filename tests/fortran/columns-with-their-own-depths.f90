! Columns are independent whatever levels they choose, and real stores change no integer.
module ocean
  implicit none
  type domain
    integer :: nx, ny
    real, pointer :: t(:, :, :)
  end type
contains
  subroutine bottom(t, depth)
    real :: t(:, :, :)
    integer :: depth(:, :), i, j, k
    !$acc kernels
    do j = 1, size(t, 2) !//~ info: gang, worker
      do i = 1, size(t, 1) !//~ info: gang, vector
        k = depth(i, j)
        t(i, j, k) = t(i, j, k - 1) + k
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine surface(grid)
    type(domain), pointer :: grid
    integer :: i, j
    !$acc kernels
    do j = 1, grid%ny !//~ info: gang
      do i = 1, grid%nx !//~ info: gang
        grid%t(i, j, 1) = i + j
      end do
    end do
    !$acc end kernels
  end subroutine
end module

program columns_with_their_own_depths
  use ocean
  implicit none
  type(domain), pointer :: grid
  integer :: depth(40, 30), i, j

  allocate (grid)
  allocate (grid%t(40, 30, 5), source=0.0)
  grid%nx = 40
  grid%ny = 30
  depth = reshape([(2 + mod(i*i, 4), i=1, 1200)], [40, 30])
  call surface(grid)
  call bottom(grid%t, depth)
  do j = 1, 30
    do i = 1, 40
      if (sum(grid%t(i, j, :)) /= (i + j)*merge(2, 1, depth(i, j) == 2) + depth(i, j)) error stop 1
    end do
  end do
end program
