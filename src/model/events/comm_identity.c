#include "model/events/comm_identity.h"

static uint64_t owner_of(const struct identities *identities, const rondo_call *call)
{
    return (uint64_t)identities->numbering->pass << 32 | (1 + (uint32_t)call->thread);
}

/* If a slot is filled more than once, a thread knows what it holds only between its own creation and its own free. One
 * use outside that span puts every object of the slot in doubt, since any of them may have had that call. */
static struct comm *use_slot(struct identities *identities, const struct facts *facts, const rondo_call *call)
{
    struct numbering *numbering = identities->numbering;
    struct comm *comm = comms_at(identities->comms, call, facts->scope, value_or(call, facts->place, 0));
    if (!numbering->has_threads || value_or(call, facts->scope, -1) < 0)
        return comm;
    uint64_t slot = slot_key(call, facts->scope);
    if (numbering_is_marked(numbering, hash_pair(FOR_FILLINGS, slot)) &&
        table_get(numbering->arena, &identities->owners, slot) != owner_of(identities, call))
        numbering_mark(numbering, hash_pair(FOR_AMBIGUITY, slot));
    if (comm != NULL && numbering_is_marked(numbering, hash_pair(FOR_AMBIGUITY, slot)))
        comm->key.is_certain = false;
    if ((facts->flags & CALL_FREES) && !call->failed)
        table_remove(numbering->arena, &identities->owners, slot);
    return comm;
}

static void fill_slot(struct identities *identities, const rondo_call *call, int param, struct comm *made,
                      struct comm_key key)
{
    struct numbering *numbering = identities->numbering;
    uint64_t slot = slot_key(call, param);
    if (numbering->has_threads) {
        table_put(numbering->arena, &identities->owners, slot, owner_of(identities, call));
        if (numbering_take(numbering, hash_pair(FOR_FILLINGS, slot), 0, &(bool){true}) > 0)
            numbering_mark(numbering, hash_pair(FOR_FILLINGS, slot));
        key.is_certain &= !numbering_is_marked(numbering, hash_pair(FOR_AMBIGUITY, slot));
        /* A thread that was read earlier may have used the object. */
        numbering->has_learnt |= !numbering_is_marked(numbering, hash_pair(FOR_FILLINGS, slot)) &&
                                 (key.hash != made->key.hash || key.is_certain != made->key.is_certain);
    }
    made->key = key;
}

/* Returns the key of the next of the objects that `key` stands for. */
static struct comm_key next_of(struct identities *identities, struct comm_key key, const rondo_call *call)
{
    int64_t earlier = numbering_take(identities->numbering, key.hash, call->thread, &key.is_certain);
    return (struct comm_key){hash_pair(key.hash, (uint64_t)earlier), key.is_certain};
}

/* For a call that is collective over the parent. It counts also on a rank that gets no communicator. The two sides of
 * an intercommunicator record different members, but agree on the colour. */
static struct comm_key derived_key(struct identities *identities, const struct facts *facts, const rondo_call *call,
                                   struct comm_key parent, const struct comm *made)
{
    struct comm_key key =
        next_of(identities, (struct comm_key){hash_pair(parent.hash, FOR_CHILDREN), parent.is_certain}, call);
    bool is_inter = made == NULL || made->own < 0;
    return (struct comm_key){hash_pair(key.hash, is_inter ? (uint64_t)value_or(call, facts->colour, 0) : made->hash),
                             key.is_certain && !(is_inter && (facts->flags & CALL_BY_NODE))};
}

/* For a call in which only the new members take part. It blocks, so they all make such calls in the same order. */
static struct comm_key group_key(struct identities *identities, const struct facts *facts, const rondo_call *call,
                                 const struct comm *parent, const struct comm *made)
{
    int param = param_named(facts->function, "tag");
    const char *text = text_of(call, param);
    uint64_t tag = text != NULL ? hash_bytes(text, strlen(text), 0) : (uint64_t)value_or(call, param, 0), hash;
    if (made->own >= 0)
        hash = hash_pair(hash_pair(parent == NULL ? 0 : parent->key.hash, made->hash), tag);
    else if (parent != NULL && made->size > 0) /* the sides have different parents; only their leaders need the tag */
        hash = hash_pair(smaller(parent->hash, made->hash), larger(parent->hash, made->hash));
    else /* members are missing, such as the local group of MPI_Intercomm_create_from_groups */
        hash = tag;
    bool is_certain =
        made->own >= 0 ? parent == NULL || parent->key.is_certain : parent != NULL && parent->key.is_certain;
    return next_of(identities, (struct comm_key){hash_pair(FOR_GROUPS, hash), is_certain}, call);
}

static const struct comm *create(struct identities *identities, const struct facts *facts, const rondo_call *call,
                                 const struct comm *parent)
{
    struct comm *made = facts->made >= 0 ? comms_track(identities->comms, facts, call)
                                         : comms_track_file(identities->comms, facts, call, parent);
    struct comm_key key = {0, false};
    if (facts->scope < 0 || (parent != NULL && parent->key.hash != 0)) {
        if ((facts->flags & CALL_BY_TAG) && made != NULL)
            key = group_key(identities, facts, call, parent, made);
        else if (((facts->flags & CALL_DERIVES) || facts->opened >= 0) && parent != NULL)
            key = derived_key(identities, facts, call, parent->key, made);
    }
    if (made == NULL)
        return NULL;
    /* Without its members, an object may share its key with others that the same call made. */
    key.is_certain &= made->size > 0;
    fill_slot(identities, call, facts->made >= 0 ? facts->made : facts->opened, made, key);
    return made;
}

struct comm_use identities_follow(struct identities *identities, const struct facts *facts, const rondo_call *call)
{
    const struct comm *comm = facts->scope < 0 ? NULL : use_slot(identities, facts, call);
    struct comm_use use = {comm != NULL ? comm->key : (struct comm_key){0, false}, -1, NULL};
    if (facts->made >= 0 || facts->opened >= 0)
        use.made = create(identities, facts, call, comm);
    if (facts->is_collective && use.key.hash != 0) {
        bool is_certain = use.key.is_certain;
        int64_t number =
            numbering_take(identities->numbering, hash_pair(use.key.hash, FOR_COLLECTIVES), call->thread, &is_certain);
        use.collective = is_certain ? number : -1;
    }
    return use;
}
