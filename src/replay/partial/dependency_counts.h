/* Counts by which the ranks of a partial trace find out what the others will do. Some ranks *give* to a key, as by
 * sending on a channel, and some *need* it to have reached a number. Its *limit* is the least that a giver gives. */
#pragma once

#include "replay/replay_state.h"

struct count_report {
    uint64_t key, provided;
    uint32_t providers, consumers;
};

struct count {
    struct count_report report;
    uint64_t asked, needed; /* a counter for the taker's use, and the most that it has needed */
    uint64_t limit;
};

/* A zeroed one, given an arena, is empty. */
struct dependency_counts {
    struct arena *arena;
    struct vector items;
    struct table index; /* 1 + a count's place, by its key and side */
};

/* A rank that has two parts in one key keeps a count for each side. Returns its place, which lasts. */
size_t counts_find(struct dependency_counts *counts, uint64_t key, int side);

static inline struct count *counts_at(const struct dependency_counts *counts, size_t place)
{
    return &VECTOR_ITEMS(counts->arena, &counts->items, struct count)[place];
}

/* Whether the key is not known to fall short of the number. */
bool counts_need(struct dependency_counts *counts, size_t place, uint64_t number);
/* Sets all that was given and needed to zero. A giver stays one. */
void counts_restart(struct dependency_counts *counts);
/* Collective. Works out the limits, and returns whether this rank has needed more than one. */
bool counts_settle(struct replay *replay, struct dependency_counts *counts);
