! As openacc.c, for Fortran, whose elements have the bounds that they were declared with.
module mistakes
  use openacc
  use iso_c_binding
  implicit none
  integer, parameter :: n = 100
  type particle
    real :: position(0:2)
    integer :: cell
  end type
  real(8), volatile :: sink
  real(8), allocatable :: field(:, :)
contains
  subroutine old_values(a)
    real(8) :: a(-5:, :), fixed(9, 3)
    type(particle) :: swarm(n)
    integer :: i, j
    character(4000) :: line
    allocate(field(0:9, 3:6), source=1d0)
    !$acc parallel loop collapse(2) copyin(field) ! noted: 'field' is mapped
    do j = 3, 6
      do i = 0, 9
        field(i, j) = 2 ! noted: the device wrote it
      end do
    end do
    sink = field(7, 4) ! finds: host reads 'field(7,4)', which only the device
    write (line, *) field ! finds: host reads 'field(0,3)', which only the device
    swarm = particle([1, 2, 3], 0)
    !$acc data copy(a) copyin(swarm)
    a(-2, 2) = 9
    swarm(8)%position(0) = 4 ! noted: the host wrote it
    !$acc parallel loop
    do i = -5, 4
      a(i, 1) = a(i, 2) ! finds: device reads 'a(-2,2)', which only the host
      a(i, 1) = a(i, 1) + swarm(i + 6)%position(0) ! finds: device reads 'swarm(8)%position(0)'
    end do
    !$acc end data
    fixed = 1
    !$acc kernels copyin(fixed)
    fixed(5, 2) = 2
    !$acc end kernels
    sink = sum(2 * fixed(3:8, 2)) ! finds: host reads 'fixed(5,2)'
  end subroutine

  subroutine sections(a, first)
    real(8) :: a(-5:, :)
    real(8), allocatable :: own(:, :)
    integer :: first
    allocate(own(0:9, 3:6), source=1d0)
    !$acc kernels copyin(a, own)
    a(1, 2) = -7
    own(4, 5) = -7
    !$acc end kernels
    sink = sum(2 * a(:, :)) ! finds: host reads 'a(1,2)'
    sink = sum(2 * own(8:0:-2, first:)) ! finds: host reads 'own(4,5)'
  end subroutine

  subroutine memory(m, a, b)
    integer :: m, i
    real(8) :: a(0:m - 1), b(m)
    !$acc parallel loop copyout(a)
    do i = 0, m - 1
      a(i) = a(i) + 1 ! finds: reads 'a(0)' before anything has written it
    end do
    !$acc parallel loop copyout(b(1:m - 1))
    do i = 1, m
      b(i) = 1 ! finds: writes 'b(100)', which is out of bounds
    end do
  end subroutine

  subroutine clear(raw)
    real(8) :: raw(n)
    integer :: i
    !$acc parallel loop deviceptr(raw)
    do i = 1, n
      raw(i) = i ! finds: writes 'raw(1)' after it was freed
    end do
  end subroutine

  subroutine freed
    type(c_ptr) :: memory
    real(8), pointer, contiguous :: raw(:)
    memory = acc_malloc(8 * n)
    call c_f_pointer(memory, raw, [n])
    call acc_free(memory) ! noted: it is freed
    call clear(raw)
  end subroutine

  subroutine missing_waits(a, b)
    real(8) :: a(n), b(n)
    integer :: i
    !$acc data copy(a, b)
    !$acc parallel loop async(1)
    do i = 1, n
      a(i) = -i
    end do
    !$acc parallel loop async(2)
    do i = 1, n
      b(i) = a(i) ! finds: reads 'a(1)' while queue 1 may still be writing
    end do
    !$acc update self(b) async(2) ! noted: the copy is queued
    sink = b(6) ! finds: host reads 'b(6)' while queue 2
    !$acc wait
    !$acc end data
  end subroutine

  subroutine races(a, b)
    real(8) :: a(n), b(n), total, work(20)
    integer :: i, k, bins(-1:2)
    total = 0
    bins = 0
    !$acc parallel loop create(work)
    do i = 2, n
      total = total + i ! finds: race: this iteration reads 'total'
      bins(mod(i, 4) - 1) = bins(mod(i, 4) - 1) + 1 ! finds: race: this iteration reads 'bins(1)'
      a(i) = a(i - 1) + 1 ! finds: race: this iteration reads 'a(2)', which another writes
      do k = 1, 20
        work(k) = i + k ! finds: race: this iteration writes 'work(1)'
      end do
      b(i) = work(mod(i, 20) + 1)
    end do
    sink = total
  end subroutine
end module

program main
  use mistakes
  real(8) :: grid(10, 2) = 1, other(10, 2) = 1, rows(n, 6) = 1
  call old_values(grid)
  call sections(other, 4)
  call memory(n, rows(:, 1), rows(:, 2))
  call freed
  call missing_waits(rows(:, 3), rows(:, 4))
  call races(rows(:, 5), rows(:, 6))
end program
