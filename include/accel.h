/* PGI's name for the OpenACC header. */
#include "openacc.h"
