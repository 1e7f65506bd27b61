/* The sizes of MPI's predefined datatypes, as they are on 64-bit Linux. */
#pragma once

#include <stdint.h>

/* Returns the bytes of data in the datatype with this code, or -1 if the code is not that of a predefined one. */
int64_t predefined_size(int64_t code);
