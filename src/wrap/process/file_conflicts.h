/* Who last did what to each file, for the threads and processes of a trace to find out whom they depend on.
 *
 * The table takes no lock. Each actor writes only its own entries, and all that an entry holds is marks: "this actor
 * has finished so many calls". A mark is one word and was true when it was written, so a race can lose a dependency
 * but cannot invent one that replay would wait on for ever. */
#pragma once

#include "base/arena.h"
#include "format/access_order.h"
#include "wrap/core/atomics.h"

enum { MARK_COUNT_BITS = 40, CONFLICT_SUBJECTS = 8192, CONFLICT_ENTRIES = 4096, CONFLICT_CACHE = 32 };

static inline uint64_t mark_of(uint64_t actor, uint64_t count)
{
    return actor >> (64 - MARK_COUNT_BITS) != 0 || count >> MARK_COUNT_BITS != 0 ? 0 : actor << MARK_COUNT_BITS | count;
}

static inline uint64_t mark_actor(uint64_t mark)
{
    return mark >> MARK_COUNT_BITS;
}

static inline uint64_t mark_count(uint64_t mark)
{
    return mark & (((uint64_t)1 << MARK_COUNT_BITS) - 1);
}

/* One actor's dealings with one subject. */
struct dealings {
    _Alignas(64) _Atomic uint64_t last[EARLIER_ACCESSES]; /* marks */
    _Atomic int64_t low, high;                            /* around all that it wrote */
    _Atomic uint64_t actor;
    _Atomic uint32_t changes; /* the subject's, when it last used it */
    _Atomic uint32_t next;    /* 1 + an index, or 0 */
};

static inline void dealings_widen(struct dealings *own, int64_t low, int64_t high)
{
    if (low < RELAXED(own->low))
        SET_RELAXED(own->low, low);
    if (high > RELAXED(own->high))
        SET_RELAXED(own->high, high);
}

/* A path, or whatever else a key stands for. */
struct subject {
    _Atomic uint64_t key;
    _Atomic uint64_t changed; /* by the last call to create, remove or resize it */
    _Atomic uint32_t first, changes;
    _Atomic uint32_t version; /* grows when there is news for actors that otherwise look at no entries */
    _Atomic uint32_t writers;
};

/* When it fills up, one actor depends on all that it holds and empties it. The others then depend on that actor. */
struct conflicts {
    struct dealings entries[CONFLICT_ENTRIES];
    _Atomic uint32_t generation; /* odd while it is being emptied */
    _Atomic uint64_t floor;
    struct subject subjects[CONFLICT_SUBJECTS];
    _Atomic uint32_t entry_count;
};

/* Where an actor's entry for a key is. Indexes stay right when the table moves to a file. */
struct acquaintance {
    uint64_t key;
    uint32_t subject, entry, version;
    int64_t missed_at; /* the offset at which its last call found nothing, or -1 */
};

/* Finds or adds the subject and the actor's entry. False if the table is full. */
bool conflicts_meet(struct conflicts *table, uint64_t key, uint64_t actor, struct acquaintance *found);
/* Waits out another actor's emptying. */
uint32_t conflicts_generation(struct conflicts *table);
/* Unless another actor has done so since `generation`: visits each entry's last mark, and leaves only `floor`. */
void conflicts_empty(struct conflicts *table, uint32_t generation, uint64_t floor, void (*visit)(void *, uint64_t),
                     void *context);

/* The walk is bounded, since a list that was emptied under its writer may have a loop. */
#define FOR_EACH_DEALINGS(entry, table, subject)                    \
    for (uint32_t at_ = (subject)->first, left_ = CONFLICT_ENTRIES; \
         at_ != 0 && left_-- > 0 && ((entry) = &(table)->entries[(at_ - 1) % CONFLICT_ENTRIES]); at_ = (entry)->next)
