/* Turns a rank's calls, or its loops, into the events of <rondo/plugin.h>. */
#pragma once

#include "model/events/hdf5_final_names.h"
#include "model/events/messages.h"

/* What an analysis can do without is left out, which is quicker. */
enum event_needs { NEEDS_STARTS = 1, NEEDS_COMMS = 2, NEEDS_MESSAGES = 4 | NEEDS_COMMS, NEEDS_ALL = 7 };

enum { EVENT_DEPTHS = 8 };

/* What the threads of a rank share. */
struct handles {
    struct comms comms;
    struct types types;
    struct messages messages;
    struct final_names *final_names; /* may be NULL */
};

struct events {
    struct analysis *analysis;
    enum event_needs needs;
    rondo_cursor *cursor;
    struct handles *handles;
    uint64_t stream;
    size_t open; /* levels that have a call */
    struct level {
        rondo_event event;
        struct vector messages;
    } levels[EVENT_DEPTHS];
};

/* Surveys a rank's handles, and puts the analysis's cursor before its first call. All is in the rank's arena. */
struct events *events_open(struct analysis *analysis, int64_t rank, enum event_needs needs);
/* The next call, whether the filter admits it or not. NULL at the end. */
rondo_event *events_step(struct events *events);

ALWAYS_INLINE rondo_event *events_next(struct events *events)
{
    rondo_event *event;
    while ((event = events_step(events)) != NULL && !analysis_admits(events->analysis, event->call))
        continue;
    return event;
}

/* Visits the loops of a rank that the filter admits, or its calls if the trace has exact times or the loops would not
 * tell which handles they use. `alike` is as for rondo_cursor_batches(), and has events_peer_params() for peers. */
void events_visit_loops(struct analysis *analysis, int64_t rank, enum event_needs needs, const uint32_t *alike,
                        void (*visit)(const rondo_event *, void *), void *context);
uint32_t events_peer_params(const struct facts *facts);
