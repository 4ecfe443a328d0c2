module numbers
  implicit none
contains
  pure function values(x, k)
    !$acc routine seq
    real(8), intent(in) :: x
    integer, intent(in) :: k
    real(8) :: values(7)
    complex(8) :: z
    z = cmplx(x, 1, 8)
    values(1) = mod(x, 0.7d0) + modulo(x, -0.7d0) + modulo(k, 3) + sign(2d0, x) + dim(x, 1d0)
    values(2) = exp(x) + erf(x) + atan2(x, 2d0) + gamma(2 + abs(x)) + hypot(x, 1d0) + bessel_j0(x)
    values(3) = x**k + abs(x)**1.5d0 + k**mod(k, 4)
    values(4) = nint(x) + floor(x) + ceiling(x) + aint(x) + anint(x)
    values(5) = abs(z**k + sqrt(z) / exp(z) + conjg(z)**z)
    values(6) = exponent(x) + fraction(x) + scale(x, k) + spacing(x) * 1d15
    values(7) = popcnt(k) + ishft(k, 2) + leadz(k) + merge(1, 2, btest(k, 1))
  end function

  subroutine say(z)
    !$acc routine seq
    complex, intent(in) :: z
    write (*, *) 'in a routine', z
  end subroutine

  subroutine double(n, v)
    !$acc routine seq
    integer, intent(in) :: n
    real(8), intent(inout) :: v(n)
    v = 2 * v
  end subroutine
end module

program main
  use numbers
  implicit none
  real(8) :: got(9, 7), want(7)
  integer :: i

  print '(a)', 'before'
  !$acc parallel loop
  do i = 1, 9
    got(i, :) = values(0.613d0 * i - 2.5d0, i)
    call double(7, got(i, :))
    if (i == 3) print *, 'at', i, 0.5 * i, i > 2, '100%'
    if (i > 9) stop 'never'
  end do
  !$acc serial
  call say((1, -2))
  !$acc end serial
  print '(a)', 'after'
  do i = 1, 9
    want = 2 * values(0.613d0 * i - 2.5d0, i)
    if (any(abs(got(i, :) - want) > 1d-11 * (1 + abs(want)))) error stop 1
  end do
end program
