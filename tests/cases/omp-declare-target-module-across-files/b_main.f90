!//~ flags: -mp=gpu
! Updates declare target variables of a separately compiled module; target
! regions in both files must see the same single device copy.
program main
  use settings
  implicit none
  integer :: pass, i, there, here

  do pass = 1, 2
    species = 2 + pass
    charge = [2, -1, 3, 5] * pass
    !$omp target update to(species, charge)

    call total_here(300, there)
    here = 0
    !$omp target teams distribute parallel do reduction(+:here)
    do i = 1, 300
      here = here + weighted(i) + species
    end do
    write (*, '(a,i0,a,i0,a,i0)') 'pass ', pass, ' module ', there, ' main ', here
  end do
end program main
