. "$SUPPORT/profiles.sh"
offline
cp "$CHECKOUT/examples/mpi-jacobi/"{gangway.toml,jacobi.c} .

# Without OpenACC, on one rank, and through the wrapper.
eval "$(gangway mpi-env)"
has <(mpicc --version) Gangway
mpicc -O2 jacobi.c -o serial
expected=$(mpirun -n 1 ./serial 63 40)
has <(echo "$expected") '^40 sweeps'
mpicc -acc --device=multicore jacobi.c -o wrapped
equal "$(mpirun -n 2 ./wrapped 63 40)" "$expected"

for ranks in 1 2 4; do
  equal "$(gangway run --config small --device emulator --ranks $ranks)" "$expected"
done

# Each rank has its own recording, and the report adds them up.
exits 0 gangway run --config small --device emulator --ranks 4 --profile
holds results/profile-1/profile.json <<'END'
assert [each['rank'] for each in it['processes']] == [0, 1, 2, 3]
assert [each['devices'][0]['number'] for each in it['processes']] == [0, 1, 0, 1]
assert [each['launches'] for each in it['regions']] == [160, 160]
END

cat >share.c <<'END'
#include <mpi.h>
#include <openacc.h>
#include <stdio.h>
int main(void) {
  MPI_Init(NULL, NULL);
#pragma acc serial
  {}
  printf("%d\n", acc_get_device_num(acc_get_device_type()));
  return MPI_Finalize();
}
END
equal "$(gangway run share.c --device emulator --ranks 4 | sort | xargs)" '0 0 1 1'
