//~ flags: -mp=gpu
#pragma omp requires reverse_offload //~ error: 'reverse_offload' is not supported
#pragma omp end declare target //~ error: ends no 'declare target'

int mistakes(int n, double *a) {
#pragma omp target data //~ error: needs a 'map' clause
  {}
#pragma omp target enter data map(from: a[0:n]) //~ error: cannot have the map type 'from'
#pragma omp target teams num_team(4) //~ error: 'num_team' is not a clause of 'target teams'
  //~^ hint: num_teams
  {}
#pragma omp target teams distribute //~ error: must be followed by a 'for' loop
  while (n) n--;
#pragma omp target teams loop reduction(total: n) //~ error: unknown reduction 'total'
  for (int i = 0; i < 4; i++) n += i;
#pragma omp target map(mapper(deep), to: n) //~ error: no 'declare mapper' has the name 'deep'
  {
#pragma omp target update to(n) //~ error: cannot stand inside the 'target' on line 16
#pragma omp distribute //~ error: cannot stand directly inside the 'target'
    for (int i = 0; i < n; i++) a[i] = 0;
#pragma omp cancel parallel //~ error: 'cancel' is no directive that a device can run
    return 1; //~ error: 'return' cannot leave the 'target' region
  }
#pragma omp metadirective when(target_device={device_num(1)}: target) //~ error: 'device_num'
  a[0] = 0;
  return 0;
}
