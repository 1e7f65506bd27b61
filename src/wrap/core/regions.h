/* Supports the generated rondo_region_begin() and rondo_region_end(), which only check their argument. */
#pragma once

#include "wrap/core/capture.h"

static inline int region_accept(const char *name)
{
    return name != NULL ? 0 : -1;
}
