/* Watches a stack of keys and says when its top has become the same sequence twice, at any distance.
 *
 * Each push tries a fixed number of periods: the distances to the last few uses of the key, and to the last use of the
 * 4, 16, 64 and 1024 keys that end here. Prefix hashes compare the two halves in constant time. An answer rests on
 * hashes alone, so the caller verifies it. */
#pragma once

#include "base/arena.h"

struct repeats {
    struct vector entries;
    ref slots;
    uint32_t slot_mask, slots_used;
};

/* Returns p if the top 2p keys now look like two copies of one sequence, else 0. Keys must be well mixed. */
size_t repeats_push(struct arena *arena, struct repeats *repeats, uint64_t key);
/* Pops all but `count` keys. */
void repeats_truncate(struct arena *arena, struct repeats *repeats, size_t count);
/* A hash of the keys from `first` up to `end`, whatever their place on the stack. */
uint64_t repeats_hash(const struct arena *arena, const struct repeats *repeats, size_t first, size_t end);
