! Sizes, timing and checking for the Fortran programs, as bench.h has them for C.
module bench
  implicit none
  integer, parameter :: most_warmups = 20, most_samples = 21
  type :: timer
    integer :: runs = 0, samples = 0
    logical :: warm = .false.
    real(8) :: start = 0, spent = 0, sorted(most_samples) = 0
  end type
contains
  ! The problem size: no argument, "cpu", "small" or a number.
  integer function size_arg(gpu, cpu, small)
    integer, intent(in) :: gpu, cpu, small
    character(32) :: word
    call get_command_argument(1, word)
    select case (word)
    case ('')
      size_arg = gpu
    case ('cpu')
      size_arg = cpu
    case ('small')
      size_arg = small
    case default
      read (word, *) size_arg
    end select
  end function

  impure elemental subroutine check(got, want, tolerance)
    real(8), intent(in) :: got, want, tolerance
    if (abs(got - want) <= tolerance) return
    write (0, *) 'FAILED: got', got, ', want', want
    error stop 1
  end subroutine

  ! Between 0 and 1. `random_number` would take most of a run's time.
  subroutine fill(values, count)
    integer, intent(in) :: count
    real(8), intent(out) :: values(count)
    integer(8), save :: state = 1
    integer :: i
    do i = 1, count
      state = iand(state * 1664525 + 1013904223, 2_8**32 - 1)
      values(i) = (state + 0.5d0) / 2d0**32
    end do
  end subroutine

  real(8) function now()
    integer(8) :: ticks, rate
    call system_clock(ticks, rate)
    now = real(ticks, 8) / rate
  end function

  logical function again(t)
    type(timer), intent(inout) :: t
    real(8) :: last
    integer :: below
    last = merge(now() - t%start, 0d0, t%runs > 0)
    t%spent = t%spent + last
    again = .true.
    if (t%warm) then
      below = count(t%sorted(:t%samples) <= last)
      t%sorted(below + 1:t%samples + 1) = [last, t%sorted(below + 1:t%samples)]
      t%samples = t%samples + 1
      again = t%samples < most_samples .and. t%spent <= merge(0.5d0, 2d0, t%samples >= 3)
    else if (t%runs == most_warmups .or. t%spent > 0.1d0) then
      t%warm = .true.
      t%spent = 0
    end if
    t%runs = t%runs + 1
    t%start = now()
  end function

  subroutine report(name, t)
    character(*), intent(in) :: name
    type(timer), intent(in) :: t
    print '(a,1x,es10.4)', name, t%sorted((t%samples + 1) / 2)
  end subroutine
end module
