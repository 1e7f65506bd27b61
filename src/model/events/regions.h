/* Tracks which regions (see <rondo/region.h>) a thread is in. MPI_Pcontrol with a level other than 0 also opens a
 * region, which lasts until the next MPI_Pcontrol. */
#pragma once

#include "base/bytes.h"
#include "model/events/function_facts.h"

enum { MOST_REGIONS = 64 }; /* the deepest nesting; deeper regions count as the one around them */

/* Start with all zeros, except for path.arena. */
struct regions {
    bool has_begun;
    uint64_t stream;
    int64_t level;
    size_t count, ignored;
    const char *names[MOST_REGIONS];
    struct buffer path, texts[MOST_REGIONS];
};

bool regions_change(struct regions *regions, const struct facts *facts, const rondo_call *call);

/* Call this for each call in order. Returns true if the regions may have changed. */
ALWAYS_INLINE bool regions_follow(struct regions *regions, const struct facts *facts, const rondo_call *call)
{
    return UNLIKELY(facts->marks_region || !regions->has_begun || regions->stream != call->stream) &&
           regions_change(regions, facts, call);
}

static inline bool regions_are_open(const struct regions *regions)
{
    return regions->level != 0 || regions->count > 0;
}

/* Returns the open regions, as in "step/checkpoint", or "(none)". */
const char *regions_path(struct regions *regions);
