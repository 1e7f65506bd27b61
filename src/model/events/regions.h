/* Follows the regions that a thread is in. MPI_Pcontrol with a level other than 0 opens one that lasts to the next. */
#pragma once

#include "base/bytes.h"
#include "model/events/function_facts.h"

enum { MOST_REGIONS = 64 }; /* within each other; deeper ones count as the last */

/* Zeroed but for the path's arena. */
struct regions {
    bool has_begun;
    uint64_t stream;
    int64_t level;
    size_t count, ignored;
    const char *names[MOST_REGIONS];
    struct buffer path, texts[MOST_REGIONS];
};

bool regions_change(struct regions *regions, const struct facts *facts, const rondo_call *call);

/* For each call in order. True if the regions may have changed. */
ALWAYS_INLINE bool regions_follow(struct regions *regions, const struct facts *facts, const rondo_call *call)
{
    return UNLIKELY(facts->marks_region || !regions->has_begun || regions->stream != call->stream) &&
           regions_change(regions, facts, call);
}

/* Such as "step/checkpoint", or "(none)". */
const char *regions_path(struct regions *regions);
