/* Turns a rank's calls, or its loops, into the events of <rondo/plugin.h>, with handles resolved. Call events_open()
 * and then events_next() for single calls, or events_visit_loops() for whole loops. */
#pragma once

#include "model/events/hdf5_final_names.h"
#include "model/events/matching.h"

/* What the caller needs in an event. Anything else is left out, which is faster. */
enum event_needs {
    NEEDS_STARTS = 1,
    NEEDS_COMMS = 2,
    NEEDS_PEERS = 4 | NEEDS_COMMS,
    NEEDS_MESSAGES = 8 | NEEDS_PEERS, /* and the sizes of datatypes */
    NEEDS_ALL = NEEDS_STARTS | NEEDS_MESSAGES,
    /* These two are for single calls, of a cursor that skips no layer. See matching.h. */
    NEEDS_IDENTITIES = 16 | NEEDS_COMMS,                   /* of communicators and collective calls */
    NEEDS_MATCHES = 32 | NEEDS_IDENTITIES | NEEDS_MESSAGES /* and of messages */
};

enum { EVENT_DEPTHS = 8 };

/* The state that the threads of a rank share. */
struct handles {
    struct comms comms;
    struct types types;
    struct messages messages;
    struct final_names *final_names; /* may be NULL */
    struct matching *matching;       /* NULL without NEEDS_IDENTITIES */
};

struct events {
    struct analysis *analysis;
    enum event_needs needs;
    rondo_cursor *cursor;
    struct handles *handles;
    uint64_t stream;
    size_t open; /* how many of `levels` hold a call */
    struct level {
        rondo_event event;
        struct vector messages;
    } levels[EVENT_DEPTHS];
    struct thread_matching matching;
};

/* Scans a rank's handles, and puts the analysis's cursor before its first call. Allocates in the rank's arena. */
struct events *events_open(struct analysis *analysis, int64_t rank, enum event_needs needs);
/* Returns the next call, whether or not the filter admits it, or NULL at the end. */
rondo_event *events_step(struct events *events);

/* Returns the next call that the filter admits, or NULL at the end. */
ALWAYS_INLINE rondo_event *events_next(struct events *events)
{
    rondo_event *event;
    while ((event = events_step(events)) != NULL && !analysis_admits(events->analysis, event->call))
        continue;
    return event;
}

/* Visits the rank's admitted calls, a loop at a time. It visits single calls if the trace has exact times, or if the
 * handles of a loop are ambiguous. `alike` is as for rondo_cursor_batches(); add events_peer_params() to get peers. */
void events_visit_loops(struct analysis *analysis, int64_t rank, enum event_needs needs, const uint32_t *alike,
                        void (*visit)(const rondo_event *, void *), void *context);
uint32_t events_peer_params(const struct facts *facts);
