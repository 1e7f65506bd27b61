/* What analyses need to know of a function, worked out once from its layer, name, role and parameters. */
#pragma once

#include "base/arena.h"
#include "format/layers.h"
#include "model/call_meaning.h"
#include "model/events/call_filter.h"
#include "rondo/plugin.h"

/* What a function does to messages. */
enum traffic {
    TRAFFIC_NONE,
    TRAFFIC_TRANSFER, /* it sends, receives, or both */
    TRAFFIC_PREPARE,  /* it makes a persistent request for that */
    TRAFFIC_START,
    TRAFFIC_COMPLETE,
    TRAFFIC_MATCH, /* it probes for a message and takes it */
    TRAFFIC_OTHER, /* it makes a request for something else */
};

struct facts {
    const rondo_function *function;
    enum layer layer;
    unsigned flags; /* of enum call_flag */
    unsigned classes;
    enum traffic traffic;
    bool is_admitted; /* by the filter's layers */
    bool marks_region;
    /* Parameters, or -1. */
    int file, dataset, datatype, unit, shortfall, new_type;
    int comm, place, dest, source, root, send_tag, receive_tag; /* a window counts as a communicator */
    int request, requests, turns, status, completions, message, receive_count, receive_type;
    int made, members;
};

const struct facts *facts_gather(struct arena *arena, const rondo_trace *trace, const struct filter *filter);
/* The index of a parameter, or -1. */
int param_named(const rondo_function *function, const char *name);
/* The same if it is one number, and if it is an array of numbers. A trace may describe a function in any way. */
int number_named(const rondo_function *function, const char *name);
int array_named(const rondo_function *function, const char *name);
/* Whether a word is in a list such as "open,close". */
bool is_among(const char *word, const char *list);

static inline bool has_role(const rondo_function *function, const char *list)
{
    return is_among(function->role, list);
}

static inline uint32_t param_bit(int param)
{
    return param < 0 ? 0 : 1U << param;
}

static inline int64_t value_or(const rondo_call *call, int param, int64_t otherwise)
{
    return param < 0 ? otherwise : call->args[param].value;
}

/* NULL if it is absent or empty. */
static inline const char *text_of(const rondo_call *call, int param)
{
    return param < 0 || call->args[param].text == NULL || call->args[param].text[0] == '\0' ? NULL
                                                                                            : call->args[param].text;
}

/* An array's length, which is 0 if it is absent. */
static inline size_t length_of(const rondo_call *call, int param)
{
    return param < 0 || call->args[param].value < 0 || call->args[param].items == NULL
               ? 0
               : (size_t)call->args[param].value;
}
