//~ devices: emulator nvidia
//~ no-kernels
int main(void) {
  int forgotten[10] = {0};
#pragma acc update device(forgotten) //~ fails: forgotten ... not present
}
