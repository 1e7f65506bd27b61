/* Counts by which the ranks of a partial trace find out what the others will do. Some ranks *give* to a key, as by
 * sending on a channel, and some *need* it to have reached a number. Its *limit* is the least that a giver gives. */
#pragma once

#include "replay/replay.h"

struct share {
    uint64_t key, given;
    uint32_t givers, takers;
};

struct count {
    struct share share;
    uint64_t asked, needed; /* a counter for the taker's use, and the most that it has needed */
    uint64_t limit;
};

/* A zeroed one, given an arena, is empty. */
struct tallies {
    struct arena *arena;
    struct vector counts;
    struct table index; /* 1 + a count's place, by its key and side */
};

/* A rank that has two parts in one key keeps a count for each side. Returns its place, which lasts. */
size_t tally_find(struct tallies *tallies, uint64_t key, int side);

static inline struct count *tally_at(const struct tallies *tallies, size_t place)
{
    return &VECTOR_ITEMS(tallies->arena, &tallies->counts, struct count)[place];
}

/* Whether the key is not known to fall short of the number. */
bool tally_need(struct tallies *tallies, size_t place, uint64_t number);
/* Sets all that was given and needed to zero. A giver stays one. */
void tallies_restart(struct tallies *tallies);
/* Collective. Works out the limits, and returns whether this rank has needed more than one. */
bool tallies_settle(struct replay *replay, struct tallies *tallies);
