!//~ flags: -mp=gpu
! Derived types, mappers, device addresses, and regions inside the host's threads and tasks.
module fields
  implicit none
  type :: field
    real(8), allocatable :: values(:)
    integer, allocatable :: steps
  end type
  type :: state
    type(field) :: heat
    real(8) :: low(40), unused(10), high(40)
  end type
  type :: view
    real(8), pointer :: data(:)
    integer :: used
  end type
  !$omp declare mapper(view :: v) map(v, v%data(1:v%used))
contains
  subroutine warm(f, i)
    !$omp declare target
    type(field), intent(inout) :: f
    integer, intent(in) :: i
    f%values(i) = f%values(i) + 1
  end subroutine

  subroutine by_columns(table, factors, offset)
    real(8), intent(inout) :: table(:, :)
    real(8), intent(in) :: factors(size(table, 1))
    real(8), intent(in), optional :: offset
    real(8) :: extra
    integer :: i, j
    table(1, 1) = sum(table(:, 1))
    !$omp parallel do num_threads(3) private(extra)
    do j = 1, size(table, 2)
      extra = j
      !$omp target teams distribute parallel do map(table(:, j)) map(to: factors)
      do i = 1, size(table, 1)
        table(i, j) = factors(i) + extra
        if (present(offset)) table(i, j) = table(i, j) + offset
      end do
    end do
  end subroutine

  subroutine fill(p, n)
    integer, intent(in) :: n
    real(8) :: p(n)
    integer :: i
    !$omp target teams loop has_device_addr(p)
    do i = 1, n
      p(i) = i
    end do
  end subroutine
end module

program main
  use iso_c_binding
  use omp_lib
  use fields
  implicit none
  integer, parameter :: n = 40
  type(state) :: s
  type(view) :: w
  real(8), allocatable, target :: table(:, :), a(:)
  real(8), pointer :: p(:)
  real(8) :: b(n), total
  integer :: i, j
  type(c_ptr) :: address

  allocate(s%heat%values(n), source=1d0)
  allocate(s%heat%steps, source=0)
  !$omp target data map(s)
  !$omp target teams loop
  do i = 1, n
    call warm(s%heat, i)
  end do
  !$omp target
  s%heat%steps = s%heat%steps + 1
  !$omp end target
  !$omp end target data
  if (any(s%heat%values /= 2) .or. s%heat%steps /= 1) error stop 'allocatable components'

  s%low = 1
  !$omp target teams loop map(to: s%low) map(from: s%high)
  do i = 1, n
    s%high(i) = s%low(i) + i
  end do
  if (s%high(n) /= n + 1) error stop 'two components'

  allocate(w%data(n), source=0d0)
  w%used = n / 2
  !$omp target
  w%data(1:w%used) = 3
  !$omp end target
  if (sum(w%data) /= 3 * n / 2) error stop 'a mapper'

  allocate(table(n, 6), a(n), source=0d0)
  b = [(i, i=1, n)]
  call by_columns(table, b)
  if (table(n, 6) /= n + 6) error stop 'host threads'
  call by_columns(table, b, 1d0)
  if (table(1, 2) /= 4) error stop 'an optional argument'

  address = c_loc(a)
  !$omp target data map(from: a)
  !$omp target data use_device_ptr(address)
  call c_f_pointer(address, p, [n])
  call fill(p, n)
  !$omp end target data
  !$omp end target data
  !$omp target data map(from: table) use_device_addr(table)
  call fill(table, 6 * n)
  !$omp end target data
  if (any(a /= b) .or. table(n, 6) /= 6 * n) error stop 'device addresses'

  !$omp parallel num_threads(2)
  !$omp single
  do j = 1, 6
    !$omp task depend(out: table(1, j))
    table(:, j) = j
    !$omp end task
    !$omp target nowait depend(inout: table(1, j)) map(table(:, j))
    table(:, j) = table(:, j) * 2
    !$omp end target
    !$omp task depend(in: table(1, j))
    b(j) = sum(table(:, j))
    !$omp end task
  end do
  !$omp end single
  !$omp end parallel
  if (any(b(:6) /= [(2 * j * n, j=1, 6)])) error stop 'nowait among tasks'

  total = 0
  !$omp target enter data map(to: a) nowait depend(out: a)
  !$omp target teams loop reduction(+: total) nowait depend(in: a)
  do i = 1, n
    associate (twice => 2 * a(i))
      if (is_near(twice, 4d0)) total = total + twice
    end associate
  end do
  !$omp target exit data map(delete: a) nowait depend(inout: a)
  !$omp taskwait
  if (total /= 4) error stop 'nowait on one thread'
contains
  logical function is_near(x, y)
    real(8), intent(in) :: x, y
    is_near = abs(x - y) < 1
  end function
end program
