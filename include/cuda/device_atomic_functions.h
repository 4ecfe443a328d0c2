/* Every CUDA source already has what this header declares. */
#ifndef __DEVICE_ATOMIC_FUNCTIONS_H__
#define __DEVICE_ATOMIC_FUNCTIONS_H__
#include "driver_types.h"
#endif
