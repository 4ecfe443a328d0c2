/* Every CUDA source already has what this header declares. */
#ifndef __DEVICE_LAUNCH_PARAMETERS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#include "driver_types.h"
#endif
