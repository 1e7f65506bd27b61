/* Implements RONDO_LOSSY: rounds the irregular trip counts and transfer sizes of one stream. See docs/settings.md. */
#pragma once

#include "base/blob.h"

/* Tolerances are in hundredths of a percent. */
enum { LOSSY_WHOLE = 10000 };

struct rounding {
    uint64_t tolerance;
    bool keeps_trips; /* set if exact times or another stream's edges refer to the stream's calls by number */
};

/* Returns the rounded bundle and frees the original, or returns the original on failure. Adds to `digest` a hash of the
 * changes to loops with MPI calls. If ranks have different digests, their messages may no longer match. */
struct blob bundle_round(struct blob stream, struct rounding rounding, uint64_t *digest);
