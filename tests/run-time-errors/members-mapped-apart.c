//~ devices: emulator nvidia
int main(void) {
  static struct {
    double in[100], gap[7], out[100];
  } s;
#pragma acc enter data copyin(s.in)
#pragma acc enter data create(s.out)
#pragma acc parallel loop //~ fails: parts of 's' that were mapped separately
  for (int i = 0; i < 100; i++) s.out[i] = s.in[i];
}
