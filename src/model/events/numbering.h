/* Numbers the things that a rank does in order, such as its sends on one channel, and knows when it cannot.
 *
 * A trace has no order between the MPI calls of two threads, and they are read one thread after another. So a rank with
 * several threads in MPI is read in several *passes*. Counts start again in each pass, but what a pass has learnt, such
 * as which keys two threads share, holds in the later ones. To start, zero the structure and set its first members. */
#pragma once

#include "base/hash_table.h"

/* A key is a chain of hash_pair(). Each link begins with its purpose, or else chains that mean different things could
 * consist of the same numbers: the channel from rank 2 to rank 1, say, and the second child of a communicator. */
enum key_purpose {
    /* These begin a chain. */
    FOR_WORLD = 1,
    FOR_SELF,
    FOR_GROUPS,
    FOR_FILLINGS,
    FOR_AMBIGUITY,
    FOR_PREPARATIONS,
    FOR_CANCELS,
    /* These continue one. */
    FOR_COLLECTIVES,
    FOR_CHILDREN,
    FOR_CHANNELS,
    FOR_SENDS,
    FOR_RECEIVES,
    FOR_PARTITIONS,
    FOR_DOUBTS,
    FIRST_FREE_PURPOSE, /* for code that derives further keys */
};

struct numbering {
    struct arena *arena;
    bool has_threads;
    bool is_unreliable; /* calls may be missing, so that no number is certain */
    bool has_learnt;    /* this pass has found something that changes the answers that it gave before */
    unsigned pass;
    struct table counts, users, marks;
};

void numbering_restart(struct numbering *numbering);
/* Returns how often a key was taken before, and clears *is_certain unless that is sure to be the order of time. */
int64_t numbering_take(struct numbering *numbering, uint64_t key, int thread, bool *is_certain);
/* Returns what numbering_take() would, and changes nothing. */
int64_t numbering_peek(const struct numbering *numbering, uint64_t key, int thread, bool *is_certain);
/* A mark is a fact about a key that holds in all later passes. */
void numbering_mark(struct numbering *numbering, uint64_t key);

static inline bool numbering_is_marked(const struct numbering *numbering, uint64_t key)
{
    return table_get(numbering->arena, &numbering->marks, key) != 0;
}
