/* Adaptive models of unsigned numbers, for the range coder. They follow PPM: a `frequencies` lists the numbers seen so
 * far, the most frequent first, and an escape leads to a more general model. The most general one codes a number as its
 * size class and some raw bits. Zeroed models are empty. Encoder and decoder make the same changes to them. */
#pragma once

#include "compress/coding/range_coder.h"

enum {
    MODEL_MOST_ENTRIES = 256,
    MODEL_MOST_TOTAL = 1 << 14,
    MODEL_FIRST_CLASS_BITS = 4,
    MODEL_FIRST_CLASSES = 1 << MODEL_FIRST_CLASS_BITS,
    MODEL_CLASS_BITS = 7,
};

struct frequency {
    uint64_t number;
    uint32_t weight;
};

struct frequencies {
    struct frequency *entries;
    uint32_t count, capacity;
    uint32_t escape, total; /* the escape's weight, and the sum of all weights */
};

/* Models numbers without a context. */
struct number_model {
    struct frequencies seen, classes;
};

void frequencies_halve(struct frequencies *list);
/* Adds a number that was not in the list. A full list forgets its last entry. */
void frequencies_add(struct arena *arena, struct frequencies *list, uint64_t number);

ALWAYS_INLINE void frequencies_raise(struct frequencies *list, struct frequency *entry)
{
    entry->weight += 2;
    list->total += 2;
    if (UNLIKELY(entry > list->entries && entry->weight > entry[-1].weight + entry[-1].weight / 8)) {
        struct frequency moved = *entry;
        *entry = entry[-1];
        entry[-1] = moved;
    }
    if (UNLIKELY(list->total > MODEL_MOST_TOTAL))
        frequencies_halve(list);
}

/* Codes the number, or else an escape, and returns whether it was the number. */
ALWAYS_INLINE bool frequencies_encode(struct range_encoder *coder, struct frequencies *list, uint64_t number)
{
    if (list->count == 0)
        return false;
    uint32_t unit = coder->range / list->total, start = 0;
    for (struct frequency *entry = list->entries, *end = entry + list->count; entry < end; entry++) {
        if (entry->number == number) {
            range_encode(coder, unit, start, entry->weight);
            frequencies_raise(list, entry);
            return true;
        }
        start += entry->weight;
    }
    range_encode(coder, unit, start, list->escape);
    return false;
}

ALWAYS_INLINE bool frequencies_decode(struct range_decoder *coder, struct frequencies *list, uint64_t *number)
{
    if (list->count == 0)
        return false;
    uint32_t unit = coder->range / list->total, start = 0;
    for (struct frequency *entry = list->entries, *end = entry + list->count; entry < end; entry++) {
        if (coder->code < unit * (start + entry->weight)) {
            *number = entry->number;
            range_decode(coder, unit, start, entry->weight);
            frequencies_raise(list, entry);
            return true;
        }
        start += entry->weight;
    }
    if (coder->code >= unit * list->total)
        arena_fail_damaged(coder->input.arena);
    range_decode(coder, unit, start, list->escape);
    return false;
}

/* Classes 0 to 3 are those numbers. A higher class gives a number's two highest bits, and how many bits follow them. */
ALWAYS_INLINE void encode_by_class(struct range_encoder *coder, struct frequencies *classes, uint64_t number)
{
    unsigned raw_bits = 62 - (unsigned)__builtin_clzll(number | 2);
    uint64_t class = 2 * raw_bits + (number >> raw_bits);
    if (!frequencies_encode(coder, classes, class)) {
        range_encode_bits(coder, class >= MODEL_FIRST_CLASSES, 1);
        range_encode_bits(coder, class, class >= MODEL_FIRST_CLASSES ? MODEL_CLASS_BITS : MODEL_FIRST_CLASS_BITS);
        frequencies_add(coder->out->arena, classes, class);
    }
    range_encode_bits(coder, number, raw_bits);
}

ALWAYS_INLINE uint64_t decode_by_class(struct range_decoder *coder, struct frequencies *classes)
{
    uint64_t class;
    if (!frequencies_decode(coder, classes, &class)) {
        class = range_decode_bits(coder, range_decode_bits(coder, 1) ? MODEL_CLASS_BITS : MODEL_FIRST_CLASS_BITS);
        frequencies_add(coder->input.arena, classes, class);
    }
    unsigned raw_bits = (unsigned)(class / 2) - (class >= 2);
    return (class - 2 * (uint64_t)raw_bits) << raw_bits | range_decode_bits(coder, raw_bits);
}

void encode_number(struct range_encoder *coder, struct number_model *model, uint64_t number);
uint64_t decode_number(struct range_decoder *coder, struct number_model *model);
