/* Expands phrases: common strings, such as MPI-IO hints, that a text argument stores as a single item. */
#pragma once

#include "base/bytes.h"
#include "format/constants.h"

/* Returns the phrase that an item stands for, or an empty slice if there is none. */
static inline struct slice phrase_of(int64_t item)
{
#define AS_SLICE(text) {(const uint8_t *)(text), sizeof(text) - 1},
    static const struct slice PHRASES[] = {TEXT_PHRASES(AS_SLICE)};
    bool is_phrase = item >= FIRST_PHRASE && (uint64_t)item - FIRST_PHRASE < COUNT_OF(PHRASES);
    return is_phrase ? PHRASES[item - FIRST_PHRASE] : (struct slice){NULL, 0};
}

/* Appends the bytes that one item of a text stands for. */
static inline void text_append_item(struct buffer *text, int64_t item)
{
    struct slice phrase = phrase_of(item);
    write_bytes(text, phrase.size == 0 ? &(uint8_t){(uint8_t)item} : phrase.data, larger(phrase.size, 1));
}
