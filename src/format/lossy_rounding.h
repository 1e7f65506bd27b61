/* RONDO_LOSSY: rounds the irregular trip counts and transfer sizes of one stream. docs/settings.md has the rules. */
#pragma once

#include "base/blob.h"

/* Tolerances are in hundredths of a percent. */
enum { LOSSY_WHOLE = 10000 };

struct rounding {
    uint64_t tolerance;
    bool keeps_trips; /* because something counts the stream's calls: its exact times, or another's edges */
};

/* Frees the bundle. Adds to `digest` a hash of what changed in loops with MPI calls; where ranks differ in that, their
 * messages need not match. */
struct blob bundle_round(struct blob stream, struct rounding rounding, uint64_t *digest);
