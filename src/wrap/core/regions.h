/* What the stubs of rondo/region.h use. */
#pragma once

#include "wrap/core/capture.h"

static inline int region_accept(const char *name)
{
    return name != NULL ? 0 : -1;
}
