/* Follows one rank's point-to-point messages from the calls that post them to the calls that complete them. */
#pragma once

#include "model/events/communicators.h"
#include "model/events/datatype_sizes.h"

struct message {
    rondo_message public;
    const struct comm *comm; /* NULL if unknown */
    int64_t rank;            /* the peer's rank in `comm` */
};

struct messages {
    struct arena *arena;
    const struct comms *comms;
    const struct types *types;
    struct table postings; /* by request slot */
    bool is_ambiguous;     /* a slot has had different persistent requests */
};

/* Finds the persistent requests that a rank creates, for messages_sent(). Moves the analysis's cursor. */
void messages_scan(struct messages *messages, struct analysis *analysis, int64_t rank);
/* Returns a bit for each parameter that messages_sent() needs. */
uint32_t messages_params(const struct facts *facts);
/* Both fill `list` with the call's messages and return the first. messages_follow() must see every call that has
 * traffic, in order of time. messages_sent() takes batches in any order. */
const rondo_message *messages_follow(struct messages *messages, const struct facts *facts, const rondo_call *call,
                                     struct vector *list);
const rondo_message *messages_sent(struct messages *messages, const struct facts *facts, const rondo_batch *batch,
                                   struct vector *list);
