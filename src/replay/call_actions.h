/* Decides, once for each function of the trace, whether its calls are reissued, left out or replaced. */
#pragma once

#include "model/call_meaning.h"
#include "replay/replay_state.h"

enum action {
    ACTION_REISSUE,
    ACTION_NOTHING,     /* MPI_Init and MPI_Finalize, which replay calls itself, and region marks */
    ACTION_LEAVE_OUT,   /* and count it in the summary */
    ACTION_DESCEND,     /* HDF5 or PnetCDF: replay the calls directly beneath it as if the job had made them */
    ACTION_LOWER,       /* --layer posix: keep its synchronisation, and reissue the calls beneath it */
    ACTION_EMPTY,       /* --io-only: pass an empty message in its place */
    ACTION_SYNCHRONISE, /* --io-only: keep the order that this collective enforced */
};

struct function_plan {
    enum action action;
    enum layer layer;
    const struct replayer *replayer;
    void (*reissue)(struct replay *replay, const rondo_arg *args); /* copied from the replayer, for speed */
    bool is_plain;                                                 /* the engine's fast loop can reissue it */
    int poll_answer_param;                                         /* see model/polls.h */
    int transfer_fd; /* the file descriptor's parameter in a libc read or write of one file, or -1 */
    unsigned flags;  /* of enum call_flag */
    bool reads;
    bool is_narrowed; /* this MPI lacks the large-count form, so the plain one is used */
};

struct function_plan plan_function(const struct options *options, const rondo_function *function);

static inline const struct function_plan *plan_of_call(const struct replay *replay, const rondo_call *call)
{
    return &replay->process->function_plans[call->function->index];
}

/* Returns whether the call's function has at least one of the flags of enum call_flag. */
static inline bool call_is(const struct replay *replay, const rondo_call *call, unsigned flags)
{
    return (plan_of_call(replay, call)->flags & flags) != 0;
}
