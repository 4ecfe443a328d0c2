#include "check.h"
#include <openacc.h>
#include <string.h>

int main(void) {
  CHECK_EQUAL(_OPENACC, 202211);
  acc_device_t type = acc_get_device_type();
  CHECK(type != acc_device_none && acc_get_num_devices(type) >= 1);
  CHECK(acc_get_num_devices(acc_device_host) >= 1 && acc_on_device(acc_device_host));
  CHECK(strlen(acc_get_property_string(0, type, acc_property_name)) > 0);
  /* A device works again after it has been shut down. */
  for (int round = 0; round < 2; round++) {
#pragma acc init
    for (int number = 0; number < acc_get_num_devices(type); number++) {
#pragma acc set device_num(number)
      CHECK_EQUAL(acc_get_device_num(type), number);
      int here = 0;
#pragma acc serial copyout(here)
      here = acc_on_device(type);
      CHECK(here);
    }
#pragma acc shutdown
  }
  acc_set_device_type(acc_device_host);
  CHECK(acc_get_device_type() == acc_device_host);
}
