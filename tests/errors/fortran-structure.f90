subroutine mistakes(a, b, n)
  real :: a(n), b(*)
  !$acc parallel loop !//~ error: must be followed by a counted 'do' loop
  a = 0
  !$acc data copy(b) !//~ error: size of 'b' is assumed
  !$acc end parallel !//~ error: matches no directive ... 'data' on line 5
  !$acc end data
  !$acc kernels default(none) copy(a)
  do i = 1, n !//~ error: 'n' is in no data clause
    if (a(i) < 0) return !//~ error: leaves the 'kernels' on line 8
    if (a(i) > 9) goto 10 !//~ error: leaves the 'kernels' on line 8
    !$acc update self(a) !//~ error: cannot stand inside the 'kernels' on line 8
    !$acc atomic capture !//~ error: cannot be an 'atomic capture'
    a(i) = 1
  end do
  !$acc end kernels
10 if (n > 0) then
    !$acc serial !//~ error: 'end serial' on line 20 are in different blocks
  end if
  !$acc end serial
  !$acc parallel loop reduction(and:x) copy(a[0:n]) !//~ error: unknown reduction operator //~ error: in parentheses
  do i = 1, n
  end do
  !$acc parallel !//~ error: no 'end parallel' before line 25
end subroutine
