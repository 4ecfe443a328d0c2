! Flang cannot read another compiler's mpi.mod, so gwfc makes this one from the library's header.
module mpi
  implicit none
  include 'mpif.h'
end module
