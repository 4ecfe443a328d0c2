# A model's lines and its macro count only under its own flag.
cat >models.F90 <<'END'
real, allocatable :: a(:)
allocate (a(9))
!$acc kernels
a = 1
!$acc end kernels
!$omp target
a = 2
!$omp end target
a = cshift(a, 1)
!$ print *, 'conditional'
#ifdef _OPENACC
print *, 'macro'
#endif
end
END
# expect FLAGS LINES-OF-LAUNCHES OUTPUT
expect() {
  gwfc -O2 $1 --device=emulator models.F90 -o models
  equal "$(GANGWAY_NOTIFY=1 ./models 2>notified | xargs)" "$3"
  equal "$(sed -n 's/.*launch models.F90:\([0-9]*\).*/\1/p' notified | xargs)" "$2"
}
expect '' '' ''
expect -acc 4 macro
expect -mp 7 conditional
expect -stdpar 4 ''
expect '-acc -mp' '4 7' 'conditional macro'
