#include "format/predefined_sizes.h"

#include "format/constants.h"

/* In the order of DATATYPE_CONSTANTS. */
static const int8_t PREDEFINED[] = {
    -1, 1,  1,  4,  8,  4,  8, 8, 2, 1,  1, 2,  4,  8,  8,  16, 4,  1, 1,      /* to MPI_C_BOOL */
    1,  2,  4,  8,  1,  2,  4, 8, 8, 8,  8, 8,  16, 32,                        /* to MPI_C_LONG_DOUBLE_COMPLEX */
    8,  12, 12, 8,  6,  20,                                                    /* to MPI_LONG_DOUBLE_INT */
    4,  4,  8,  8,  16, 4,  1, 8, 8, 16, 1, 2,  4,  8,  4,  8,  16, 8, 16, 32, /* to MPI_COMPLEX32 */
    1,  8,  16, 32, 0,  0,  2, 1, 2, 4,  8, 16, 32, 16, 16, 2,  4,  2,
};
#define AS_ONE(name) 1,
_Static_assert(sizeof PREDEFINED == sizeof((int8_t[]){DATATYPE_CONSTANTS(AS_ONE)}), "each has a size");

int64_t predefined_size(int64_t code)
{
    return code < 0 && code >= -(int64_t)sizeof PREDEFINED ? PREDEFINED[-1 - code] : -1;
}
