      subroutine count_threads(n)
      include 'omp_lib.h'
c$omp parallel num_threads(2)
c$omp master
      n = omp_get_num_threads()
c$omp end master
c$omp end parallel
      end
