/* The table of which stream last did what to each file. The threads and processes of a trace share it, and find in it
 * the calls that they must follow. format/access_order.h has the rules.
 *
 * The table takes no lock. Each stream writes only its own records, which hold *marks*. A mark says "this stream has
 * finished so many calls". It is one word and was true when it was written, so a race can lose a dependency, but cannot
 * invent one that replay would wait on for ever. */
#pragma once

#include "base/arena.h"
#include "format/access_order.h"
#include "wrap/core/atomics.h"

enum { MARK_COUNT_BITS = 40, CONFLICT_RESOURCES = 8192, CONFLICT_ENTRIES = 4096, CONFLICT_CACHE = 32 };

static inline uint64_t mark_of(uint64_t stream_id, uint64_t count)
{
    return stream_id >> (64 - MARK_COUNT_BITS) != 0 || count >> MARK_COUNT_BITS != 0
               ? 0
               : stream_id << MARK_COUNT_BITS | count;
}

static inline uint64_t mark_stream(uint64_t mark)
{
    return mark >> MARK_COUNT_BITS;
}

static inline uint64_t mark_count(uint64_t mark)
{
    return mark & (((uint64_t)1 << MARK_COUNT_BITS) - 1);
}

/* What one stream has done to one resource. */
struct access_record {
    _Alignas(64) _Atomic uint64_t last[EARLIER_ACCESSES]; /* marks */
    _Atomic int64_t low, high;                            /* the range of all its writes */
    _Atomic uint64_t stream_id;
    _Atomic uint32_t changes; /* the resource's `changes` when the stream last used it */
    _Atomic uint32_t next;    /* 1 + the index of the resource's next record, or 0 */
};

static inline void access_record_widen(struct access_record *own, int64_t low, int64_t high)
{
    if (low < RELAXED(own->low))
        SET_RELAXED(own->low, low);
    if (high > RELAXED(own->high))
        SET_RELAXED(own->high, high);
}

/* Something that calls can conflict on: a path, the locks of a file, or MPI as a whole. */
struct resource {
    _Atomic uint64_t key;
    _Atomic uint64_t changed; /* the mark of the last call to create, remove or resize it */
    _Atomic uint32_t first, changes;
    _Atomic uint32_t version; /* increases when writers must look at the records again */
    _Atomic uint32_t writers;
};

/* When the table fills up, one stream takes an edge to every mark in it, empties it, and leaves its own mark as
 * `floor`. All other streams then take an edge to that mark. */
struct conflicts {
    struct access_record entries[CONFLICT_ENTRIES];
    _Atomic uint32_t generation; /* odd while it is being emptied */
    _Atomic uint64_t floor;
    struct resource resources[CONFLICT_RESOURCES];
    _Atomic uint32_t entry_count;
};

/* Where a stream's record for a key is. It holds indexes, which stay valid when the table moves into a file. */
struct record_location {
    uint64_t key;
    uint32_t resource, entry, version;
    int64_t missed_at; /* the offset at which its last read found the end of the file, or -1 */
};

/* Finds or adds the resource and the stream's record. Returns false if the table is full. */
bool conflicts_locate(struct conflicts *table, uint64_t key, uint64_t stream_id, struct record_location *found);
/* Returns the table's generation, after waiting for any stream that is emptying it. */
uint32_t conflicts_generation(struct conflicts *table);
/* Visits each stream's last mark and empties the table, unless another stream has emptied it since `generation`. */
void conflicts_empty(struct conflicts *table, uint32_t generation, uint64_t floor, void (*visit)(void *, uint64_t),
                     void *context);

/* The walk is bounded, since a list that was emptied while another stream added to it may have a cycle. */
#define FOR_EACH_ACCESS_RECORD(entry, table, resource)               \
    for (uint32_t at_ = (resource)->first, left_ = CONFLICT_ENTRIES; \
         at_ != 0 && left_-- > 0 && ((entry) = &(table)->entries[(at_ - 1) % CONFLICT_ENTRIES]); at_ = (entry)->next)
