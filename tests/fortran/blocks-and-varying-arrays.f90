module blocks
  implicit none
  type node
    integer :: weight = 3, links(2) = -1
  end type
  type block_of_cells
    integer :: n
    real, allocatable :: u(:)
  end type
contains
  ! Each call has arrays of another size.
  integer function triangle(n)
    integer, intent(in) :: n
    integer :: terms(n), k
    type(node) :: stack(4)
    terms = [(k, k=1, n)]
    triangle = sum(terms) + stack(mod(n, 4) + 1)%weight + stack(2)%links(2)
  end function
end module

program multiblock
  use blocks
  implicit none
  integer, parameter :: many = 300000
  type(block_of_cells), allocatable :: b(:)
  integer :: i, k, wrong
  allocate (b(3))
  ! Only the component is named, and the array that holds it is not on the device.
  do k = 1, 3
    b(k) = block_of_cells(4, [1., 2., 3., 4.])
    !$acc parallel loop copy(b(k)%u)
    do i = 1, b(k)%n
      b(k)%u(i) = b(k)%u(i) * k
    end do
  end do
  if (sum(b(3)%u) /= 30 .or. sum(b(1)%u) /= 10) error stop 1

  wrong = 0
  !$acc parallel loop reduction(+: wrong)
  do i = 1, many
    k = mod(i, 60)
    if (triangle(k) /= k * (k + 1) / 2 + 2) wrong = wrong + 1
  end do
  if (wrong /= 0) error stop 2
end program
