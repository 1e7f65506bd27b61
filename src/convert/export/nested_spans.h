/* Gives each call of a rank a start and an end in whole nanoseconds, adjusted so that calls nest and time never goes
 * back. Trace viewers need that. Estimated times do not guarantee it: a call's mean duration may be less than the sum
 * of the means of the calls beneath it. */
#pragma once

#include "model/events/events.h"

struct span {
    int64_t start, end;
};

/* The state of span_of(). Zero it for each rank. */
struct spans {
    int thread;
    int64_t floors[EVENT_DEPTHS + 1],
        ceilings[EVENT_DEPTHS + 1]; /* by nesting level: the earliest start, the latest end */
};

static inline int64_t whole_nanoseconds(double seconds)
{
    return seconds > 0 && seconds < 4e9 ? (int64_t)(seconds * 1e9 + 0.5) : 0;
}

static inline size_t level_of(const struct events *events)
{
    return smaller(events->open - 1, EVENT_DEPTHS - 1);
}

/* Must be called for every event, including those that the filter drops. */
ALWAYS_INLINE struct span span_of(struct spans *spans, const struct events *events, const rondo_event *event)
{
    size_t level = level_of(events);
    if (UNLIKELY(event->call->thread != spans->thread))
        *spans = (struct spans){.thread = event->call->thread};
    int64_t start = whole_nanoseconds(event->start), floor = spans->floors[level];
    int64_t ceiling = level == 0 ? INT64_MAX / 2 : spans->ceilings[level];
    start = start < floor ? floor : start > ceiling ? ceiling : start;
    int64_t end = start + whole_nanoseconds(event->seconds);
    spans->floors[level] = spans->ceilings[level + 1] = end = end > ceiling ? ceiling : end;
    spans->floors[level + 1] = start;
    return (struct span){start, end};
}
