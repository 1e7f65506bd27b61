/* Reads ahead in a thread's calls from a non-blocking receive to the call that completes it, since only that call
 * records which message it matched, or that it was cancelled. To start, zero the structure and set its first members.
 */
#pragma once

#include "base/hash_table.h"
#include "model/events/function_facts.h"

enum fate {
    FATE_DELIVERED, /* or left to another thread, or still open at the end */
    FATE_CANCELLED,
    FATE_IN_DOUBT, /* the program asked to cancel it, and never learnt whether that worked */
};

struct receive_outcome {
    enum fate fate;
    int64_t source, tag; /* what the wildcards matched; STATUS_AS_POSTED if there were none, or if that is unknown */
};

struct lookahead_reader {
    rondo_cursor *cursor;
    uint64_t position;
    struct table open;     /* by slot: twice (1 + the position of the call that posted it), plus 1 after a cancel */
    struct table outcomes; /* by position and slot */
};

struct lookahead {
    struct arena *arena;
    const struct facts *facts;
    /* Returns a cursor at the thread's first call. It is called at most once for each of the two readers. */
    rondo_cursor *(*open_cursor)(void *context, bool is_far);
    void *context;
    bool follows_sends; /* they have no wildcards, but can be cancelled */
    struct lookahead_reader near, far;
};

/* Returns the outcome of the request that the thread's call number `position` posts or starts in `slot`. Ask in order
 * of position, and once for each request. */
struct receive_outcome lookahead_outcome(struct lookahead *lookahead, uint64_t position, int64_t slot);
/* Forgets what was read and the cursors, to begin another thread. */
void lookahead_restart(struct lookahead *lookahead);

/* These turn a completion into a number for a table, and back. The number is 0 if all went as posted. */
uint64_t outcome_pack(const int64_t *completion);
struct receive_outcome outcome_unpack(uint64_t packed);
