#include "check.h"

int main(void) {
  static int index[512], counts[512], inverse[512];
  for (int i = 0; i < 512; i++) index[i] = i * 5 % 512;
#pragma acc kernels loop
  for (int i = 0; i < 512; i++) counts[index[i] / 128] += 1; //~ info: sequential ... counts
#pragma acc kernels loop independent
  for (int i = 0; i < 512; i++) inverse[index[i]] = i; //~ no-info: sequential //~ info: gang
  for (int i = 0; i < 512; i++) CHECK(inverse[index[i]] == i && counts[i] == (i < 4 ? 128 : 0));
}
