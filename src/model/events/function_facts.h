/* What analyses need to know about each function of a trace: its layer, flags and classes, and which parameter holds
 * what. This is worked out once, so that no analysis compares names for every call. Also has accessors for
 * arguments. */
#pragma once

#include "base/arena.h"
#include "format/descriptor.h"
#include "format/layers.h"
#include "model/call_meaning.h"
#include "model/events/call_filter.h"
#include "rondo/plugin.h"

/* What a function does to messages. */
enum traffic {
    TRAFFIC_NONE,
    TRAFFIC_TRANSFER, /* it sends, receives, or both */
    TRAFFIC_PREPARE,  /* it creates a persistent request for a transfer */
    TRAFFIC_START,
    TRAFFIC_COMPLETE,
    TRAFFIC_MATCH,   /* it probes for a message and claims it, as MPI_Mprobe does */
    TRAFFIC_PROBE,   /* it probes for a message and leaves it */
    TRAFFIC_ABANDON, /* it cancels or frees a request */
    TRAFFIC_OTHER,   /* it creates a request that is not for a message */
};

struct facts {
    const rondo_function *function;
    enum layer layer;
    unsigned flags; /* of enum call_flag */
    unsigned classes;
    enum traffic traffic;
    bool is_admitted; /* by the filter's layers */
    bool marks_region;
    bool is_collective; /* all members of its `scope` call it; unlike CALL_COLLECTIVE, also true for MPI_Comm_dup */
    /* Indexes of parameters, or -1. `made` is the communicator or window that the call creates. */
    int file, offset, dataset, datatype, unit, shortfall, new_type;
    int comm, place, dest, source, root, send_tag, receive_tag; /* a window counts as a communicator */
    int request, requests, turns, status, completions, message, receive_count, receive_type;
    int made, members, colour, flag;
    int scope, opened; /* the communicator, window or MPI file that the call acts on, and the MPI file that it opens */
};

/* The items of a status, and of a row of completions. */
enum { STATUS_SOURCE, STATUS_TAG, STATUS_BYTES, STATUS_ITEMS };
enum { COMPLETION_SLOT, COMPLETION_STATUS, COMPLETION_ITEMS = COMPLETION_STATUS + STATUS_ITEMS };

struct slot_list {
    const int64_t *slots;
    size_t count;
};

/* Returns an array indexed by function. */
const struct facts *facts_gather(struct arena *arena, const rondo_trace *trace, const struct filter *filter);
/* Returns the index of a parameter, or -1. */
int param_named(const rondo_function *function, const char *name);
/* Like param_named(), but only for a single number, or an array of numbers. A trace describes its own functions, so a
 * name alone does not guarantee the type. */
int number_named(const rondo_function *function, const char *name);
int array_named(const rondo_function *function, const char *name);
/* Returns whether a word is in a list such as "open,close". */
bool is_among(const char *word, const char *list);
/* Returns the slots of a call's requests, whether it has one request or an array. */
struct slot_list slots_of(const struct facts *facts, const rondo_call *call);
/* Returns 0 unless another thread was the last to fill, start or complete one of the call's slots. The result then says
 * how often that had been done to the slot. In an array, the search for the slot starts at the index `likely`. */
int64_t turn_of(const struct facts *facts, const rondo_call *call, int64_t slot, size_t likely);

static inline bool has_role(const rondo_function *function, const char *list)
{
    return is_among(function->role, list);
}

static inline int64_t value_or(const rondo_call *call, int param, int64_t otherwise)
{
    return param < 0 ? otherwise : call->args[param].value;
}

/* Returns a text argument, or NULL if it is absent or empty. */
static inline const char *text_of(const rondo_call *call, int param)
{
    return param < 0 || call->args[param].text == NULL || call->args[param].text[0] == '\0' ? NULL
                                                                                            : call->args[param].text;
}

/* Returns the length of an array argument, or 0 if it is absent. */
static inline size_t length_of(const rondo_call *call, int param)
{
    return param < 0 || call->args[param].value < 0 || call->args[param].items == NULL
               ? 0
               : (size_t)call->args[param].value;
}
