/* What the stubs of rondo/region.h use. */
#ifndef RONDO_WRAP_REGIONS_H
#define RONDO_WRAP_REGIONS_H

#include "wrap/capture.h"

static inline int region_accept(const char *name)
{
    return name != NULL ? 0 : -1;
}

#endif
