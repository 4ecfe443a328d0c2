//~ devices: emulator nvidia
//~ env: GANGWAY_NOTIFY=3
//~ env: GANGWAY_TIME=1
//~ stderr: launch ... notify-and-time.c:10
//~ stderr: samples ... 800
#include "check.h"

int main(void) {
  double *samples = ramp(100);
#pragma acc parallel loop copy(samples[0:100])
  for (int i = 0; i < 100; i++) samples[i] += 1;
  CHECK_EQUAL(samples[99], 100);
}
