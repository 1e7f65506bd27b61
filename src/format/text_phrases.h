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

/* Removes the longest known phrase from the start of a text, or else one byte, and returns the item that codes it. */
static inline int64_t text_take_item(struct slice *text)
{
    enum { SHORTEST_WITH_PHRASES = 6 };
    int64_t best = text->data[0];
    size_t size = 1;
    for (int64_t item = FIRST_PHRASE; text->size >= SHORTEST_WITH_PHRASES && phrase_of(item).size > 0; item++) {
        struct slice phrase = phrase_of(item);
        if (phrase.size > size && phrase.size <= text->size && phrase.data[0] == text->data[0] &&
            memcmp(phrase.data, text->data, phrase.size) == 0) {
            best = item;
            size = phrase.size;
        }
    }
    *text = (struct slice){text->data + size, text->size - size};
    return best;
}
