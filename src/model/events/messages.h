/* Follows one rank's point-to-point messages from the calls that post them to the calls that complete them. */
#pragma once

#include "model/events/communicators.h"
#include "model/events/datatype_sizes.h"

/* See channels.h. */
struct message_id {
    uint64_t channel; /* 0 if there is none */
    int64_t number;   /* -1 if unknown; `channel` is then no more certain than a comm_key that is not */
};

#define NO_MESSAGE_ID ((struct message_id){0, -1})

struct message {
    rondo_message public;
    const struct comm *comm;    /* NULL if unknown */
    int64_t rank;               /* the peer's rank in `comm` */
    uint64_t comm_key, channel; /* like `comm` and `channel` in `public`, but also where those are not certain */
    bool is_partitioned;
};

/* The sending or receiving half of a transfer. Its rank is CODE_PROC_NULL if the transfer has no such half. */
struct half {
    int64_t rank, tag, bytes;
    struct message_id id;
};

/* The transfer behind a request or a matched message. */
struct posting {
    const struct comm *comm;
    struct half out, in;
    struct comm_key key;  /* a copy, since a request may outlive its communicator */
    uint64_t partitioned; /* the channel of a partitioned request, or 0 */
    int own;              /* the caller's rank in `comm` */
    int thread;           /* that made the request */
};

struct messages {
    struct arena *arena;
    const struct comms *comms;
    const struct types *types;
    struct table postings;     /* by request slot */
    bool is_ambiguous;         /* a slot has had different persistent requests */
    struct channels *channels; /* NULL unless messages are to get identities */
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
