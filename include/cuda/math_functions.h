/* Every CUDA source already has what this header declares. */
#ifndef __MATH_FUNCTIONS_H__
#define __MATH_FUNCTIONS_H__
#include "driver_types.h"
#endif
