! The arrays of one element of an array of records are as good as any.
program one_block_of_many
  implicit none
  type block
    real, allocatable :: u(:, :)
  end type
  type(block), allocatable :: blocks(:)
  integer :: b, i, j

  allocate (blocks(0:3))
  do b = 0, 3
    allocate (blocks(b)%u(-b:40, 30 + b), source=1.0)
  end do
  do b = 1, 3
    !$acc kernels
    do j = 1, 30 !//~ info: gang, worker
      do i = 1, 40 !//~ info: gang, vector
        blocks(b)%u(i, j) = blocks(b - 1)%u(i, j) + i*j
      end do
    end do
    !$acc end kernels
  end do
  if (any(blocks(3)%u(1:, 30) /= [(1 + 90*i, i=1, 40)])) error stop 1
  if (any(blocks(3)%u(:0, :) /= 1) .or. any(blocks(3)%u(:, 31:) /= 1)) error stop 2
end program
