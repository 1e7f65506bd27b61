#include "model/events/channels.h"

#include "format/constants.h"

/* What decides which receive gets a message. The peer and the tag may be wildcards. */
struct envelope {
    uint64_t comm;
    int64_t own, peer, tag;
    bool sends;
};

static uint64_t channel_of(struct envelope envelope)
{
    uint64_t sender = (uint64_t)(envelope.sends ? envelope.own : envelope.peer);
    uint64_t receiver = (uint64_t)(envelope.sends ? envelope.peer : envelope.own);
    return hash_pair(hash_pair(hash_pair(hash_pair(envelope.comm, FOR_CHANNELS), sender), receiver),
                     (uint64_t)envelope.tag);
}

/* A rank that sends to itself counts at both ends of a channel. */
static uint64_t end_of(uint64_t channel, bool sends)
{
    return hash_pair(channel, sends ? FOR_SENDS : FOR_RECEIVES);
}

static uint64_t doubt_key(struct envelope envelope)
{
    return hash_pair(end_of(channel_of(envelope), envelope.sends), FOR_DOUBTS);
}

/* Returns whether a request with an unknown outcome may have used the channel before: one that this thread has posted,
 * or one of another thread. */
static bool is_in_doubt(const struct channels *channels, struct envelope envelope)
{
    bool is_certain = true;
    for (int wildcards = 0; channels->has_doubts && wildcards < 4; wildcards++) {
        struct envelope wider = {envelope.comm, envelope.own, wildcards & 1 ? CODE_ANY_SOURCE : envelope.peer,
                                 wildcards & 2 ? CODE_ANY_TAG : envelope.tag, envelope.sends};
        if (numbering_peek(channels->numbering, doubt_key(wider), channels->thread, &is_certain) > 0)
            return true;
    }
    return !is_certain;
}

/* Returns false if the half has no partner in this job. It uses world ranks where the members are known, because the
 * two sides of an intercommunicator have the same ranks. */
static bool envelope_of(const struct channels *channels, const struct posting *posting, const struct half *half,
                        struct envelope *envelope)
{
    if (posting->key.hash == 0)
        return false;
    *envelope = (struct envelope){posting->key.hash, posting->own, half->rank, half->tag, half == &posting->out};
    if (posting->comm->size > 0) {
        envelope->own = channels->rank;
        envelope->peer = half->rank == CODE_ANY_SOURCE ? CODE_ANY_SOURCE : comm_member(posting->comm, half->rank);
    }
    return envelope->peer != CODE_PROC_NULL;
}

/* Takes the next number on the channel of one half of a posting, whose wildcards are resolved if they can be. */
static struct message_id identify(struct channels *channels, const struct posting *posting, const struct half *half,
                                  bool is_doubtful)
{
    struct numbering *numbering = channels->numbering;
    struct envelope envelope;
    if (!envelope_of(channels, posting, half, &envelope))
        return NO_MESSAGE_ID;
    uint64_t channel = posting->partitioned != 0 ? posting->partitioned : channel_of(envelope);
    if (is_doubtful || envelope.peer < 0 || envelope.tag < 0) {
        numbering_take(numbering, doubt_key(envelope), channels->thread, &(bool){true});
        channels->has_doubts = true;
        /* A send is hardly ever cancelled in time, so its receiver may need it. */
        return (struct message_id){envelope.sends ? channel : 0, -1};
    }
    bool is_certain = posting->key.is_certain && !is_in_doubt(channels, envelope);
    int64_t number = numbering_take(numbering, end_of(channel, envelope.sends), channels->thread, &is_certain);
    return (struct message_id){channel, is_certain ? number : -1};
}

void channels_post(struct channels *channels, struct posting *posting, int64_t slot)
{
    struct numbering *numbering = channels->numbering;
    bool has_wildcard = posting->in.rank == CODE_ANY_SOURCE || (posting->in.rank >= 0 && posting->in.tag < 0);
    /* Another thread made this persistent request and reused its slot, so it could be on any channel. */
    if (posting->thread != channels->thread &&
        numbering_is_marked(numbering, hash_pair(FOR_PREPARATIONS, (uint64_t)slot))) {
        numbering->has_learnt |= !numbering->is_unreliable;
        numbering->is_unreliable = true;
    }
    struct receive_outcome outcome = outcome_unpack(0);
    if (slot >= 0 && (has_wildcard || channels->cancels))
        outcome = lookahead_outcome(channels->lookahead, channels->position, slot);
    posting->out.id = posting->in.id = NO_MESSAGE_ID;
    if (outcome.fate == FATE_CANCELLED)
        return;
    bool is_doubtful =
        outcome.fate == FATE_IN_DOUBT || numbering_is_marked(numbering, hash_pair(FOR_CANCELS, (uint64_t)slot));
    struct posting matched = *posting;
    matched.in.rank = has_wildcard && outcome.source >= 0 ? outcome.source : matched.in.rank;
    matched.in.tag = has_wildcard && outcome.tag >= 0 ? outcome.tag : matched.in.tag;
    posting->out.id = identify(channels, &matched, &matched.out, is_doubtful);
    posting->in.id = identify(channels, &matched, &matched.in, is_doubtful);
}

void channels_peek(struct channels *channels, struct posting *posting)
{
    struct envelope envelope;
    if (!envelope_of(channels, posting, &posting->in, &envelope) || envelope.peer < 0 || envelope.tag < 0)
        return;
    uint64_t channel = channel_of(envelope);
    bool is_certain = posting->key.is_certain && !is_in_doubt(channels, envelope);
    int64_t number = numbering_peek(channels->numbering, end_of(channel, false), channels->thread, &is_certain);
    posting->in.id = (struct message_id){channel, is_certain ? number : -1};
}

/* Partitioned requests are paired once, in the order in which they are made. Each pair is a channel of its own. */
static void pair_partitioned(struct channels *channels, struct posting *posting)
{
    struct envelope envelope;
    if (!envelope_of(channels, posting, &posting->out, &envelope) &&
        !envelope_of(channels, posting, &posting->in, &envelope))
        return;
    uint64_t pairs = hash_pair(channel_of(envelope), FOR_PARTITIONS);
    int64_t earlier = numbering_take(channels->numbering, end_of(hash_pair(pairs, UINT64_MAX), envelope.sends),
                                     channels->thread, &posting->key.is_certain);
    posting->partitioned = hash_pair(pairs, (uint64_t)earlier);
}

void channels_prepare(struct channels *channels, struct posting *posting, int64_t slot, bool is_partitioned)
{
    struct numbering *numbering = channels->numbering;
    if (is_partitioned)
        pair_partitioned(channels, posting);
    if (numbering->has_threads &&
        numbering_take(numbering, hash_pair(FOR_PREPARATIONS, (uint64_t)slot), 0, &(bool){true}) > 0)
        numbering_mark(numbering, hash_pair(FOR_PREPARATIONS, (uint64_t)slot));
}

void channels_doubt_slot(struct channels *channels, int64_t slot)
{
    if (channels->cancels && slot >= 0)
        numbering_mark(channels->numbering, hash_pair(FOR_CANCELS, (uint64_t)slot));
}
