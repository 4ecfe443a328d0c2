!//~ devices: emulator nvidia
module store
  implicit none
  private
  public :: table, factor, fill
  integer :: factor = 3, hidden(4) = [1, 2, 3, 4]
  integer, allocatable :: table(:)
  !$acc declare copyin(factor, hidden) create(table)
contains
  subroutine fill(out)
    integer, intent(out) :: out(4)
    integer, allocatable :: work(:)
    integer :: i
    !$acc declare copyout(out) create(work)
    allocate(work(4))
    !$acc kernels default(present)
    work = hidden
    do i = 1, 4
      out(i) = factor * work(i)
    end do
    !$acc end kernels
    if (factor > 0) return
    out = 0
  end subroutine
end module

subroutine negate(n, x)
  integer :: n, x(n)
  !$acc kernels deviceptr(x)
  x = -x
  !$acc end kernels
end subroutine

program main
  use openacc
  use store
  use iso_c_binding
  implicit none
  integer, target :: a(100), out(4), i
  character(40) :: name
  type(c_ptr) :: memory

  call fill(out)
  if (any(out /= [3, 6, 9, 12])) error stop 1
  if (.not. allocated(table)) allocate(table(10))
  if (.not. acc_is_present(table)) error stop 2
  deallocate(table)

  a = [(i, i=1, 100)]
  call acc_copyin(a)
  if (.not. acc_is_present(a(3), 8_8) .or. acc_is_present(out)) error stop 3
  !$acc host_data use_device(a)
  call negate(100, a)
  !$acc end host_data
  call acc_update_self_async(a(1:50), 2)
  call acc_update_self_async(a(100), 4, 2)
  call acc_wait(2)
  if (a(50) /= -50 .or. a(51) /= 51 .or. a(100) /= -100 .or. .not. acc_async_test_all()) error stop 4
  memory = acc_malloc(16)
  call acc_memcpy_device(memory, acc_deviceptr(a(61)), 16)
  call acc_memcpy_from_device(out, memory, 16)
  call acc_free(memory)
  call acc_delete(a)
  if (any(out /= [-61, -62, -63, -64]) .or. acc_is_present(a)) error stop 5

  !$acc serial copyout(out) if(factor > 0)
  out(1) = merge(1, 0, acc_on_device(acc_device_not_host))
  !$acc end serial
  !$acc serial copy(out) self
  out(2) = merge(1, 0, acc_on_device(acc_device_not_host))
  !$acc end serial
  call acc_get_property_string(0, acc_get_device_type(), acc_property_name, name)
  if (out(1) /= 1 .or. out(2) /= 0 .or. name == '') error stop 6
end program
