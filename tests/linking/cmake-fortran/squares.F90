#define POWER 2
module squares
contains
  integer function square(i)
    !$acc routine seq
    square = i**POWER
  end function
end module
