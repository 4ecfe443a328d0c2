//~ devices: emulator nvidia
int main(int argc, char **argv) {
  (void)argv;
  int *wild = (int *)(4096L * argc);
#pragma acc parallel loop deviceptr(wild) //~ fails: faulted
  for (int i = 0; i < 100; i++) wild[i] = i;
}
