! OpenACC's routines and constants.
module openacc
  implicit none
  include 'openacc_lib.h'
end module

! PGI's name for it.
module accel_lib
  use openacc
end module
