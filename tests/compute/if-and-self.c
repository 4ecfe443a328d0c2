//~ devices: emulator nvidia
#include "check.h"
#include <openacc.h>

int main(void) {
  for (int offload = 0; offload < 2; offload++) {
    int away = -1;
#pragma acc parallel num_gangs(1) if(offload) copyout(away)
    away = acc_on_device(acc_device_not_host);
    CHECK_EQUAL(!!away, offload);
#pragma acc serial self(offload) copyout(away)
    away = acc_on_device(acc_device_not_host);
    CHECK_EQUAL(!away, offload);
#pragma acc data copyin(away) if(offload)
    CHECK_EQUAL(!!acc_is_present(&away, sizeof away), offload);
  }
}
