/* The array ends at a page that cannot be read, and only the guard keeps the loop off it. */
#include "check.h"
#include <sys/mman.h>

static void difference(int n, double *out, const double *in) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    out[i] = in[i];
    if (i + 1 < n) out[i] -= in[i + 1];
  }
}

int main(void) {
  double *in = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(in != MAP_FAILED && !mprotect(in + 512, 4096, PROT_NONE));
  double *out = ramp(512);
  for (int i = 0; i < 512; i++) in[i] = i;
  difference(512, out, in);
  for (int i = 0; i < 512; i++) CHECK_EQUAL(out[i], i < 511 ? -1 : 511);
}
