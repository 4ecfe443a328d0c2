!//~ flags: -mp=gpu -stdpar
module meshes
  implicit none
  type pair
    real :: x = 0, y = 0
  end type
  type patch
    real, allocatable :: u(:, :)
  end type
  type mesh
    type(patch), allocatable :: patches(:)
    type(patch) :: edges(2)
  end type
  interface operator(+)
    module procedure add
  end interface
  !$omp declare reduction(+: pair: omp_out = omp_out + omp_in)
contains
  pure type(pair) function add(a, b)
    type(pair), intent(in) :: a, b
    add = pair(a%x + b%x, a%y + b%y)
  end function
end module

program objects
  use meshes
  use omp_lib
  implicit none
  type(mesh) :: m
  type(pair) :: total
  integer :: i, k, counts(0:6)
  allocate (m%patches(0:3))
  do k = 0, 2
    allocate (m%patches(k)%u(4, k + 1), source=1.)
  end do
  allocate (m%edges(2)%u(4, 1), source=2.)

  !$omp target teams distribute parallel do map(tofrom: m) reduction(+: total)
  do k = 0, 2
    m%patches(k)%u = m%patches(k)%u + m%edges(2)%u(1, 1)
    total = total + pair(size(m%patches(k)%u), k)
  end do
  if (any(m%patches(2)%u /= 3) .or. total%x /= 24 .or. total%y /= 3) error stop 1

  do concurrent (i = 1:4, k = 0:2)
    m%patches(k)%u(i, k + 1) = i + m%edges(2)%u(i, 1)
  end do
  if (sum(m%patches(2)%u) /= 42) error stop 2

  !$omp target map(to: m%patches) map(iterator(j = 1:2), tofrom: m%patches(j)%u)
  m%patches(1)%u(1, 1) = m%patches(2)%u(4, 3)
  !$omp end target
  if (m%patches(1)%u(1, 1) /= 6) error stop 3

  counts = 0
  !$omp target parallel do num_threads(7)
  do i = 1, 42
    counts(omp_get_thread_num()) = counts(omp_get_thread_num()) + omp_get_num_threads()
  end do
  if (any(counts /= 42)) error stop 4
end program
