/* Says of each call how it can wait for another rank, and what it means for the calls that follow it. */
#pragma once

#include "model/events/passes.h"

enum wait_kind {
    WAIT_NEVER,
    /* Exact times match these with the calls of other ranks. */
    WAIT_RECEIVE, /* a blocking receive or probe */
    WAIT_SEND,    /* a blocking send, or a flush or detach of buffered sends */
    WAIT_EXCHANGE,
    WAIT_COMPLETION,
    WAIT_COLLECTIVE,
    WAIT_COLLECTIVE_IO,
    WAIT_FINALIZE,
    /* These are always estimated. */
    WAIT_POLL,
    WAIT_ONE_SIDED,
    WAIT_LOCK,
};

struct call_kind {
    enum wait_kind wait;
    bool starts_mpi;
    bool synchronizes; /* no member returns before all have entered */
    bool posts;        /* it begins or prepares a transfer that a later call completes */
    int answer;        /* of a poll: see model/polls.h */
    int lock;          /* the parameter that says whether it locks or unlocks a file, or -1 */
};

/* Matches a function's name against an extended shell pattern, such as "MPI_@(Gather|Scatter)*". */
bool has_name(const rondo_function *function, const char *pattern);

/* Returns an array indexed by function, in the lasting arena. */
const struct call_kind *call_kinds_gather(struct analysis *analysis);
/* Returns what a pass must read for the functions below, with start times. */
struct visit_needs call_kinds_needs(struct analysis *analysis, const struct call_kind *kinds);

static inline bool wait_is_matched(enum wait_kind wait)
{
    return wait > WAIT_NEVER && wait <= WAIT_FINALIZE;
}

static inline bool wait_is_for_message(enum wait_kind wait)
{
    return wait >= WAIT_RECEIVE && wait <= WAIT_COMPLETION;
}

/* A loop of polls with less computation than this between two of them only waits. In seconds. */
#define LONGEST_SPIN 1e-6

/* The transfers that a thread has posted since it last waited, which the next waits complete. Starts as zeros. */
struct posted {
    int64_t bytes;
    bool is_io, was_awaited;
    uint64_t logged;
};

void posted_follow(struct posted *posted, struct visit *visit, const struct facts *facts, const struct call_kind *kind,
                   const rondo_call *call);
/* Returns whether the thread holds a file lock after a call with the role "lock". */
bool holds_lock_after(const struct call_kind *kind, const rondo_call *call, bool held_before);
/* Returns the thread that starts MPI, or 0. Moves the analysis's cursor. */
int main_thread_of(struct analysis *analysis, const struct call_kind *kinds, int64_t rank);
