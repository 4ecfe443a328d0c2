! The calls that gwfc puts where directives were. The compiler removes them again, so they have no
! definitions. crates/directives/src/fortran_marker.rs describes them.
module gangway_markers
  use, intrinsic :: iso_c_binding, only: gangway_c_ptr => c_ptr
  implicit none
  intrinsic :: int, real, kind, merge, present, lbound, ubound, allocated
  interface
    pure subroutine gangway_mark_value(site, slot, value)
      integer(4), value :: site, slot
      integer(8), value :: value
    end subroutine

    ! type(*) would refuse types with bound procedures, and ignoring the rank would make copies.
    pure subroutine gangway_mark_variable(site, flags, variable, name)
      integer(4), value :: site, flags
      real(4), intent(in) :: variable(..)
      !dir$ ignore_tkr(tk) variable
      character(*), intent(in) :: name
    end subroutine

    pure subroutine gangway_mark_operand(site, index, flags, variable)
      integer(4), value :: site, index, flags
      real(4), intent(in) :: variable(..)
      !dir$ ignore_tkr(tk) variable
    end subroutine

    pure logical(4) function gangway_mark_begin(site)
      integer(4), value :: site
    end function

    pure subroutine gangway_mark_end(site)
      integer(4), value :: site
    end subroutine

    pure subroutine gangway_mark_atomic(step)
      integer(4), value :: step
    end subroutine

    pure subroutine gangway_mark_exclusive() bind(c, name="__gangway_mark_exclusive")
    end subroutine

    pure integer(4) function gangway_mark_thread_count(wanted, limit) bind(c, name="__gangway_mark_thread_count")
      integer(4), value :: wanted, limit
    end function

    pure subroutine gangway_mark_thread(number, count) bind(c, name="__gangway_mark_thread")
      integer(4), value :: number, count
    end subroutine

    subroutine gangway_mark_nowait(has_dependences) bind(c, name="__gangway_mark_nowait")
      integer(4), value :: has_dependences
    end subroutine

    integer(4) function gangway_host_threads() bind(c, name="omp_get_max_threads")
    end function

    ! The rest are the runtime's.
    pure logical(1) function gangway_is_absent(array) bind(c, name="__gangway_fortran_is_absent")
      real(4), optional, intent(in) :: array(..)
      !dir$ ignore_tkr(tk) array
    end function

    integer(4) function gangway_device_number(code) bind(c, name="__gangway_device_number")
      integer(8), value :: code
    end function

    type(gangway_c_ptr) function gangway_device_address(host, device) bind(c, name="omp_get_mapped_ptr")
      import :: gangway_c_ptr
      type(gangway_c_ptr), value :: host
      integer(4), value :: device
    end function
  end interface
end module
