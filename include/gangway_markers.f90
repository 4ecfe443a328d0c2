! The calls that gwfc puts where directives were. The compiler removes them again, so they have no
! definitions. crates/directives/src/fortran_marker.rs describes them.
module gangway_markers
  implicit none
  intrinsic :: int, present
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
  end interface
end module
