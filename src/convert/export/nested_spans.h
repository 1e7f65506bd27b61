/* Whole nanoseconds for the calls of a rank, such that they nest and never go back in time. Viewers need that, and
 * estimates do not have it: the mean of a call may be less than those of the calls that it happened to make. */
#pragma once

#include "model/events/events.h"

struct span {
    int64_t start, end;
};

/* Zeroed for each rank. */
struct spans {
    int thread;
    int64_t floors[EVENT_DEPTHS + 1], ceilings[EVENT_DEPTHS + 1]; /* by level */
};

static inline int64_t whole_nanoseconds(double seconds)
{
    return seconds > 0 && seconds < 4e9 ? (int64_t)(seconds * 1e9 + 0.5) : 0;
}

static inline size_t level_of(const struct events *events)
{
    return smaller(events->open - 1, EVENT_DEPTHS - 1);
}

/* For every event, whether the filter admits it or not. */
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
