/* Adaptive models of bits on top of the range coder, for the parts of a trace that they predict far better than zstd.
 *
 * One piece of code serves for writing and for reading: each function takes the value to write, which a reader ignores,
 * and returns the value that was written or read. A zeroed model is one that has seen nothing. docs/format.md specifies
 * the coder under "Coded bits". */
#pragma once

#include "compress/coding/range_coder.h"

struct coder {
    struct arena *arena;
    bool is_reading;
    struct range_encoder encoder;
    struct range_decoder decoder;
};

struct bit_model {
    int16_t lean; /* the chance of a 1, in 65,536ths, less one half */
    uint16_t seen;
};

struct bitwise_model {
    struct bit_model longer[64];
    struct bit_model leading[64][3];
};

struct coder coder_for_writing(struct arena *arena);
struct coder coder_for_reading(struct arena *arena, struct slice bytes);
/* Returns the bytes that a writer made. Fails the arena if a reader has not used up its bytes. */
struct slice coder_finish(struct coder *coder);

ALWAYS_INLINE bool code_bit(struct coder *coder, struct bit_model *model, bool bit)
{
    enum { HALF = 32768, SETTLED = 31 };
    uint32_t chance = (uint32_t)(model->lean + HALF);
    uint32_t unit = (coder->is_reading ? coder->decoder.range : coder->encoder.range) >> RANGE_MOST_BITS;
    unsigned rate = bit_length(model->seen + 1U);
    bit = coder->is_reading ? coder->decoder.code < unit * chance : bit;
    uint32_t start = bit ? 0 : chance, size = bit ? chance : 2 * HALF - chance;
    if (!coder->is_reading)
        range_encode(&coder->encoder, unit, start, size);
    else if (LIKELY(unit * size >= RANGE_LEAST || coder->decoder.input.at < coder->decoder.input.end))
        range_decode(&coder->decoder, unit, start, size);
    else
        arena_fail_damaged(coder->arena);
    chance = bit ? chance + ((2 * HALF - 1 - chance) >> rate) : chance - (chance >> rate);
    model->lean = (int16_t)((int32_t)chance - HALF);
    model->seen += model->seen < SETTLED;
    return bit;
}

/* Codes the low `count` bits of a value, each with even odds. */
uint64_t code_raw_bits(struct coder *coder, uint64_t value, unsigned count);
uint64_t code_number(struct coder *coder, struct bitwise_model *model, uint64_t value);
/* The same, but fails the arena unless the number is below `limit`. */
uint64_t code_below(struct coder *coder, struct bitwise_model *model, uint64_t value, uint64_t limit);
/* Codes a value as its difference from `base`, modulo 2^64. */
uint64_t code_near(struct coder *coder, struct bitwise_model *model, uint64_t value, uint64_t base);
/* The same, but fails the arena unless the value is below `limit`. */
uint64_t code_near_below(struct coder *coder, struct bitwise_model *model, uint64_t value, uint64_t base,
                         uint64_t limit);
