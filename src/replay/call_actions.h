/* Decides once for each function of the trace how its calls are replayed. */
#pragma once

#include "model/call_meaning.h"
#include "replay/replay_state.h"

enum action {
    ACTION_REISSUE,
    ACTION_NOTHING,     /* replay does it anyway */
    ACTION_LEAVE_OUT,   /* and count it */
    ACTION_DESCEND,     /* a library's call: replay those directly beneath it as if the program had made them */
    ACTION_LOWER,       /* --layer posix: keep its synchronisation, and reissue the calls beneath it */
    ACTION_EMPTY,       /* --io-only: pass an empty message in its place */
    ACTION_SYNCHRONISE, /* --io-only: keep the order that this collective enforced */
};

struct function_plan {
    enum action action;
    enum layer layer;
    const struct replayer *replayer;
    void (*reissue)(struct replay *replay, const rondo_arg *args); /* the replayer's */
    bool is_plain;                                                 /* it is reissued with no further ado */
    int poll_answer;                                               /* see model/polls.h */
    int transfer_fd; /* for the C library's reads and writes of one file: the parameter that has it; else -1 */
    unsigned flags;  /* of enum call_flag */
    bool reads;
    bool is_narrowed; /* a large-count form that this MPI lacks */
};

struct function_plan plan_function(const struct options *options, const rondo_function *function);

static inline const struct function_plan *plan_of_call(const struct replay *replay, const rondo_call *call)
{
    return &replay->process->function_plans[call->function->index];
}

/* Whether the call's function has at least one of the flags of enum call_flag. */
static inline bool call_is(const struct replay *replay, const rondo_call *call, unsigned flags)
{
    return (plan_of_call(replay, call)->flags & flags) != 0;
}
