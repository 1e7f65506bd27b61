/* Finds the wait states of a job with exact times: how long each call waited, for which call of which rank, and what
 * made that rank late. Also finds the critical path. docs/waiting.md has the definitions.
 *
 * Under mpiexec the processes share the reading of the ranks. The first process joins what they find, and holds a few
 * words for each call that communicates. */
#pragma once

#include "analyze/times/job_survey.h"

enum wait_state_kind { LATE_SENDER, LATE_RECEIVER, LATE_TO_COLLECTIVE, WAIT_STATE_KINDS };

extern const char *const WAIT_STATE_NAMES[WAIT_STATE_KINDS];

/* A call that begins or ends a message or a collective operation. */
struct matched_call {
    double enter, exit;   /* a poll that succeeds enters when its loop of failed polls began */
    double until;         /* it waited from `enter` to this time, if that is later */
    double waited_before; /* by its thread's earlier calls */
    uint64_t position;    /* among all calls of its rank */
    uint32_t token, rank;
    uint32_t thread_start; /* the index of its thread's first matched call */
    uint32_t late, root;   /* the indexes of the call that it waited for, and of the call that was late by itself */
    uint32_t phase;        /* see struct step */
    enum wait_state_kind kind;
};

static inline double waiting_of(const struct matched_call *call)
{
    return call->until > call->enter ? call->until - call->enter : 0;
}

/* The waiting at one token that one rank caused in one of its phases. */
struct caused_waiting {
    uint32_t token, rank, phase;
    double seconds;
};

struct path_segment {
    uint32_t rank;
    double from, to;
};

struct wait_states {
    size_t count;
    struct matched_call *calls; /* by rank and position */
    struct vector caused;       /* struct caused_waiting */
    struct vector path;         /* struct path_segment, by rank and time */
};

/* The first process passes the job's survey, and the others NULL. Returns NULL in those, if the calls are too many, and
 * if too many have no partner. The result lasts as long as the analysis. */
struct wait_states *wait_states_find(struct analysis *analysis, const struct job_survey *survey);

/* Sets `root`, `waited_before` and `caused` from the waits. */
void root_causes_find(struct analysis *analysis, struct wait_states *states, const struct job_survey *survey);
/* Sets `path`. */
void critical_path_find(struct analysis *analysis, struct wait_states *states, const struct job_survey *survey);
