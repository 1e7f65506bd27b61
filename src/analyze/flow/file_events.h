/* Collects what the steps of a workflow did to files, as events on the common clock. Like transfers that lie close
 * together in time make one event. file_history.c then follows the files through those events. */
#pragma once

#include "analyze/flow/flow.h"

enum file_action {
    ACTION_READ = OP_READ,
    ACTION_WRITE = OP_WRITE,
    ACTION_RUN,    /* it is the step's program, or one of its libraries */
    ACTION_CREATE, /* unless it exists */
    ACTION_EMPTY,  /* or create */
    ACTION_RESIZE,
    ACTION_REMOVE,
    ACTION_RENAME,
    ACTION_LINK,
    ACTION_SYMLINK,
    ACTION_NONE
};

struct file_event {
    enum file_action action;
    enum flow_layer layer;
    bool is_mapped, is_of_rank; /* the second: an MPI job made the call, and not a script around it */
    const char *path, *other;   /* the second is the new name, or the target of a symbolic link */
    struct flow_step *step;
    int64_t rank;
    uint64_t host;
    double start, end, bytes, seconds, extent;
    double printed; /* bytes to stdout and stderr, which follow each other even if their buffers' offsets overlap */
};

/* Returns a vector of struct file_event in the flow's arena, in order of time. */
struct vector file_events_collect(struct flow *flow);
