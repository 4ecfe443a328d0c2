subroutine mistakes(a, n)
  real :: a(n)
  !$acc parallel loop
  do i = 1, n
    write (10, '(f8.3)') a(i) !//~ error: this I/O statement cannot run on the device
    call elsewhere(a(i)) !//~ error: 'elsewhere' cannot run on the device //~ hint: !$acc routine
  end do
end subroutine
