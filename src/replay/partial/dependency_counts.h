/* Counters by which the ranks of a partial trace learn how far the others get. Some ranks *provide* to a key, for
 * example by sending on a channel. Others, the *consumers*, need its count to reach a number. A key's *limit* is the
 * lowest count that any provider reaches. */
#pragma once

#include "replay/replay_state.h"

struct count_report {
    uint64_t key, provided;
    uint32_t providers, consumers;
};

struct count {
    struct count_report report;
    uint64_t asked, needed; /* a counter for the consumer's own use, and the highest number that it has needed */
    uint64_t limit;
};

/* To start, zero this and set `arena`. */
struct dependency_counts {
    struct arena *arena;
    struct vector items;
    struct table index; /* 1 + a count's place, by its key and side */
};

/* Finds or adds a count, and returns its lasting index. A rank with two roles in one key has a count for each
 * `side`. */
size_t counts_find(struct dependency_counts *counts, uint64_t key, int side);

static inline struct count *counts_at(const struct dependency_counts *counts, size_t place)
{
    return &VECTOR_ITEMS(counts->arena, &counts->items, struct count)[place];
}

/* Notes that this rank needs the count to reach `number`. Returns false if that is above the known limit. */
bool counts_need(struct dependency_counts *counts, size_t place, uint64_t number);
/* Resets all that was provided and needed to 0. A provider stays a provider. */
void counts_restart(struct dependency_counts *counts);
/* Collective. Updates the limits, and returns whether this rank has needed more than one of them allows. */
bool counts_settle(struct replay *replay, struct dependency_counts *counts);
