! As kinds.c, for Fortran.
#ifdef FIXED
#define OR(wrong, right) right
#else
#define OR(wrong, right) wrong
#endif
module kinds
  use iso_c_binding
#ifdef _OPENACC
  use openacc
#else
  use omp_lib
#endif
  implicit none
  integer, parameter :: n = 50
  logical, parameter :: fixed = OR(.false., .true.)
  real(8), volatile :: sink
contains
  subroutine old_values(a)
    real(8) :: a(n)
    integer :: i
    !$acc data copyin(a)
    !$omp target data map(to: a)
    a(4) = -5 ! noted: the host wrote it
    !$acc update device(a(4:4)) if(fixed)
    !$omp target update to(a(4:4)) if(fixed)
    !$acc parallel loop
    !$omp target teams distribute parallel do
    do i = 1, n
      a(i) = a(i) + 1 ! finds: device reads 'a(4)', which only the host
    end do
    !$acc update self(a) if(fixed)
    !$omp target update from(a) if(fixed)
    sink = sum(a(7:9)) ! finds: host reads 'a
    !$acc end data
    !$omp end target data
  end subroutine

  subroutine unset_and_outside(a, b)
    real(8) :: a(n), b(n)
    real(8), allocatable :: c(:)
    integer :: i, first, last
    first = OR(0, 1)
    last = OR(n - 1, n)
    !$acc parallel loop copyout(a, b(1:last))
    !$omp target teams distribute parallel do map(from: a, b(1:last))
    do i = 1, n
      a(i) = OR(a(i), 0) + 1 ! finds: reads 'a(1)' before anything has written it
      b(i) = 1 ! finds: writes 'b(50)', which is out of bounds
    end do
    allocate(c(n)) ! noted: the host's memory is allocated
    !$acc data create(c(first:n)) ! acc finds: 8 bytes before the 400 bytes that the host has
    !$omp target data map(alloc: c(first:n)) ! omp finds: 8 bytes before the 400 bytes that the host has
    !$acc end data
    !$omp end target data
  end subroutine

  subroutine fill(raw, count)
    real(8) :: raw(n)
    integer :: count, i
    !$acc parallel loop deviceptr(raw)
    !$omp target teams distribute parallel do has_device_addr(raw)
    do i = 1, count
      raw(i) = i ! finds: writes 'raw(51)', which is out of bounds
    end do
  end subroutine

  subroutine clear(freed, unmapped)
    real(8) :: freed(n), unmapped(n)
    integer :: i
    !$acc parallel loop deviceptr(freed, unmapped)
    !$omp target teams distribute parallel do has_device_addr(freed, unmapped)
    do i = 1, n
      freed(i) = 0 ! finds: writes 'freed(1)' after it was freed
      unmapped(i) = 0 ! finds: writes 'unmapped(1)' after it was unmapped
    end do
  end subroutine

  subroutine device_pointers(a)
    real(8), target :: a(n)
    real(8), pointer, contiguous :: raw(:), own(:)
    type(c_ptr) :: memory, copy
    !$acc data copyin(a)
    !$omp target data map(to: a)
    !$acc host_data use_device(a)
    !$omp target data use_device_addr(a)
    copy = c_loc(a)
    !$acc end host_data
    !$omp end target data
    !$acc end data
    !$omp end target data
#ifdef _OPENACC
    memory = acc_malloc(8 * n)
#else
    memory = omp_target_alloc(8_c_size_t * n, 0)
#endif
    call c_f_pointer(memory, raw, [n])
    call c_f_pointer(copy, own, [n])
    call fill(raw, OR(n + 1, n))
#ifdef _OPENACC
    call acc_free(memory)
#else
    call omp_target_free(memory, 0)
#endif
    if (.not. fixed) call clear(raw, own)
  end subroutine

  subroutine queues(a, b)
    real(8) :: a(n), b(n)
    integer :: i, awaited
    awaited = OR(2, 1)
    !$acc data copy(a, b)
    !$omp target data map(a, b)
    !$acc parallel loop async(1)
    !$omp target teams distribute parallel do nowait depend(out: a(1))
    do i = 1, n
      a(i) = -i
    end do
    !$acc parallel loop async(3) wait(awaited)
    !$omp target teams distribute parallel do nowait depend(in: a(awaited)) depend(out: b)
    do i = 1, n
      b(i) = a(i) ! finds: may still be writing it
    end do
    !$acc update self(b) async(3)
    !$omp target update from(b) nowait depend(inout: b)
    if (.not. fixed) sink = b(6) ! finds: host reads 'b(6)' while
    !$acc wait
    !$omp taskwait
    sink = b(7)
    !$acc end data
    !$omp end target data
  end subroutine

  subroutine add(total, more)
    !$acc routine seq
    !$omp declare target
    real(8) :: total, more
    total = total + more
  end subroutine

  subroutine races(a, b)
    real(8) :: a(n), b(n), total, work(20)
    integer :: i, k, bins(0:3)
    total = 0
    bins = 0
#ifdef FIXED
    !$acc parallel loop reduction(+: total) private(work)
    !$omp target teams distribute parallel do reduction(+: total) private(work)
#else
    !$acc parallel loop copy(work)
    !$omp target teams distribute parallel do map(total)
#endif
    do i = 2, n
      call add(total, b(i)) ! finds: race: this iteration reads 'total'
      do k = 1, 20
        work(k) = i + k ! finds: race: this iteration writes 'work(1)'
      end do
      b(i) = work(mod(i, 20) + 1)
#ifdef FIXED
      !$acc atomic
      !$omp atomic
#endif
      bins(mod(i, 4)) = bins(mod(i, 4)) + 1 ! finds: race: this iteration reads 'bins(2)'
      a(i) = a(OR(i - 1, i)) + 2 ! finds: race: this iteration reads 'a(2)', which another writes
    end do
    sink = total
  end subroutine

  subroutine absent(a, mapped)
    real(8) :: a(n)
    integer :: mapped, i
    !$acc data copyin(a(1:mapped)) if(mapped > 0)
    !$omp target data map(to: a(1:mapped)) if(mapped > 0)
    !$acc parallel loop present(a) ! acc stops
    !$omp target teams distribute parallel do map(present, to: a) ! omp stops
    do i = 1, n
      a(i) = 0
    end do
    !$acc end data
    !$omp end target data
  end subroutine
end module

program main
  use kinds
  real(8) :: rows(n, 8) = 1
  character(8) :: word
  call get_command_argument(1, word)
  if (word /= '') call absent(rows(:, 1), merge(n / 2, 0, word == 'partly'))
  call old_values(rows(:, 1))
  call unset_and_outside(rows(:, 2), rows(:, 3))
  call device_pointers(rows(:, 4))
  call queues(rows(:, 5), rows(:, 6))
  call races(rows(:, 7), rows(:, 8))
end program
