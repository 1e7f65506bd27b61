/* The phrases that a stored text may use in place of their bytes, which keeps a file's hints to a few bytes. */
#ifndef RONDO_FORMAT_PHRASES_H
#define RONDO_FORMAT_PHRASES_H

#include "compress/bytes.h"
#include "format/constants.h"

/* NULL if the item stands for no phrase. */
static inline const char *phrase_of(int64_t item)
{
#define AS_PHRASE(text) text,
    static const char *const PHRASES[] = {TEXT_PHRASES(AS_PHRASE)};
    return item >= FIRST_PHRASE && (uint64_t)item - FIRST_PHRASE < COUNT_OF(PHRASES) ? PHRASES[item - FIRST_PHRASE]
                                                                                     : NULL;
}

/* Appends the bytes that one item of a text stands for. */
static inline void text_append_item(struct buffer *text, int64_t item)
{
    const char *phrase = phrase_of(item), byte = (char)item;
    size_t size = phrase == NULL ? 1 : strlen(phrase);
    memcpy(buffer_room(text, size), phrase == NULL ? &byte : phrase, size);
    text->size += size;
}

#endif
