!//~ devices: emulator
!//~ stdout: STOP too far
program main
  integer :: i, a(8)
  !$acc parallel loop !//~ fails: faulted
  do i = 1, 8
    a(i) = i
    if (i == 5) error stop 'too far'
  end do
  print *, a
end program
