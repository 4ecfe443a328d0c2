cat >where.c <<'END'
#include <omp.h>
#include <stdio.h>
#ifdef SHARED
#pragma omp requires unified_shared_memory
#endif
int main(void) {
  int on_host = -1;
#pragma acc update self(this_is_ignored_without_its_flag)
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
  printf("%d %d\n", on_host, omp_get_num_devices());
}
END
gwcc -fopenmp --device=emulator where.c -o where
equal "$(./where)" "0 2"
equal "$(OMP_TARGET_OFFLOAD=disabled ./where)" "1 0"
refused 'where.c:9:.*there is no device 7' env OMP_DEFAULT_DEVICE=7 ./where
refused 'mandatory, but there is no device' env OMP_TARGET_OFFLOAD=mandatory GANGWAY_DEVICE=multicore ./where

gwcc -mp=gpu --device=emulator -DSHARED where.c -o shared 2>messages
has messages 'where.c:4:.*warning: .*runs on multicore'
equal "$(./shared 2>messages)" "1 0"
has messages 'running on multicore'
