module states
  implicit none
  type state
    real(8) :: q(5) = 0
    character(3) :: tag = 'abc'
  end type
contains
  pure function conserved(density, velocity) result(s)
    real(8), intent(in) :: density, velocity(3)
    type(state) :: s
    s%q = [density, density * velocity, transfer(transfer(density, 1_8), density)]
  end function
end module

! A last bound of 1 is how old programs say `*`.
subroutine double(x, n)
  real x(1)
  !$acc kernels
  do i = 1, n
    x(i) = 2 * x(i)
  end do
  !$acc end kernels
end

subroutine overlays()
  common u(12, 9), v(12, 9)
  real flat(108), work(20), tail(10)
  equivalence (flat, v), (work(11), tail)
  u = 1; v = 2; work = 0
  !$acc data copy(u, v)
  !$acc kernels
  v = v + u
  !$acc end kernels
  !$acc parallel loop copy(tail)
  do i = 1, 10
    flat(i) = flat(i) + i
    tail(i) = i
  end do
  !$acc end data
  call double(work, 20)
  if (any(u /= 1) .or. sum(v) /= 379 .or. any(work(:10) /= 0) .or. sum(work) /= 110) error stop 1
end

subroutine records(scheme)
  use states
  implicit none
  character(*), intent(in) :: scheme
  type(state) :: cells(6), copies(6), own
  integer :: table(4, 6), found(6), i
  complex(8) :: z(6)
  table = reshape([(mod(i, 3), i=1, 24)], [4, 6])
  !$acc parallel loop private(own)
  do i = 1, 6
    own = conserved(real(i, 8), [1d0, 2d0, 3d0])
    if (scheme == 'upwind') cells(i) = own
    found(i) = findloc(table(:, i), 1, dim=1) + 10 * sum(findloc(table(:, i), 1, back=.true.)) &
               + 100 * index(scheme, 'wi')
    z(i) = cmplx(0.3d0 * i - 1, 0.2d0, 8)
    z(i) = sin(asin(z(i))) + tan(atan(z(i))) + cosh(acosh(z(i))) - 3 * z(i) + (nearest(1. * i, 1.) - i)
  end do
  !$acc kernels
  copies = cells(6:1:-1)
  cells(2:3) = own
  !$acc end kernels
  if (any(copies(1)%q /= [6, 6, 12, 18, 6]) .or. copies(1)%tag /= 'abc' .or. any(cells(2)%q /= 0)) error stop 2
  if (any(found(:3) /= [341, 333, 322]) .or. any(abs(z) > 1e-6)) error stop 3
end

program tricks
  call overlays()
  call records('upwind  ')
end
