/* Follows one rank's point-to-point messages from the calls that post them to the calls that complete them. */
#pragma once

#include "model/events/communicators.h"
#include "model/events/datatype_sizes.h"

struct message {
    rondo_message public;
    const struct comm *comm; /* NULL if unknown */
    int64_t rank;            /* of the peer, in that */
};

struct messages {
    struct arena *arena;
    const struct comms *comms;
    const struct types *types;
    struct table postings; /* by slot */
    bool is_ambiguous;     /* a slot has had different persistent requests */
};

/* Finds the persistent requests that a rank makes, for messages_sent(). Uses the analysis's cursor. */
void messages_survey(struct messages *messages, struct analysis *analysis, int64_t rank);
/* The parameters that messages_sent() needs. */
uint32_t messages_params(const struct facts *facts);
/* These replace the items of `list`, which are messages, and return its first. The first takes every call that has
 * traffic, in the order of time. The second takes loops, in any order. */
const rondo_message *messages_follow(struct messages *messages, const struct facts *facts, const rondo_call *call,
                                     struct vector *list);
const rondo_message *messages_sent(struct messages *messages, const struct facts *facts, const rondo_batch *batch,
                                   struct vector *list);
