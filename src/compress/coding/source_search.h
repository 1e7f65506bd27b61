/* Finds the earlier sequence of a stream that has most in common with a new one. It compares fingerprints, which are
 * hashes of a few consecutive items. Only the start of each sequence counts, which bounds the time. */
#pragma once

#include "compress/coding/sequence.h"

enum { SEARCH_SLOT_BITS = 14, SEARCH_MOST_SEQUENCES = UINT16_MAX };

struct fingerprint_slot {
    uint16_t check, sequence;
};

/* A zeroed search is empty. */
struct source_search {
    struct fingerprint_slot slots[1 << SEARCH_SLOT_BITS];
};

/* Adds a sequence, whose items are all raised by `origin`. Sequences are numbered from 1 up. Returns the number of its
 * most likely source, or 0 if there is none. */
size_t source_search_add(struct arena *arena, struct source_search *search, struct sequence sequence, int64_t origin,
                         size_t number);
