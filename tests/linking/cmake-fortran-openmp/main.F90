program main
  !$ use omp_lib
  implicit none
  integer :: i, total
  call count_threads(total)
  !$omp target teams distribute &
  !$omp& parallel do reduction(+: total)
  do i = 1, 100
    if (omp_is_initial_device()) cycle
    total = total + i
  end do
  if (total /= merge(5052, 2, omp_get_num_devices() > 0)) error stop 1
end program
