/* Watches a stack of keys, and reports when the top of the stack is the same sequence twice in a row, of any length.
 *
 * Each push tries a fixed number of periods: the distances to the last few uses of the key, and to the last use of the
 * 4, 16, 64 and 1024 keys that end here. Prefix hashes compare the two halves in constant time. The answer depends on
 * hashes alone, so the caller must verify it. */
#pragma once

#include "base/arena.h"

struct period_detector {
    struct vector entries;
    ref slots;
    uint32_t slot_mask, slots_used;
};

/* Returns p if the top 2p keys now look like two copies of one sequence, else 0. Keys must be well mixed. */
size_t period_detector_push(struct arena *arena, struct period_detector *detector, uint64_t key);
/* Pops all but `count` keys. */
void period_detector_truncate(struct arena *arena, struct period_detector *detector, size_t count);
/* Returns a hash of the keys from `first` up to `end`, which does not depend on where they lie on the stack. */
uint64_t period_detector_hash(const struct arena *arena, const struct period_detector *detector, size_t first,
                              size_t end);
