/* A range coder with 32 bits of precision. Its user gives each symbol an interval within a total, and may change the
 * intervals after every symbol. FSE cannot do that: it stores a table for each context, which costs more than the few
 * hundred symbols of a typical series. docs/format.md specifies the decoder. */
#pragma once

#include "base/bytes.h"

enum { RANGE_LEAST = 1 << 24, RANGE_MOST_BITS = 16 };

/* Start with range_encoder_of(), on a buffer that is not empty. The bytes there stay as they are. */
struct range_encoder {
    struct buffer *out;
    uint32_t low, range;
};

static inline struct range_encoder range_encoder_of(struct buffer *out)
{
    return (struct range_encoder){out, 0, UINT32_MAX};
}

ALWAYS_INLINE void range_raise(struct range_encoder *coder, uint32_t step)
{
    /* A carry is too frequent for a branch, but it seldom goes beyond one byte. */
    uint8_t *at = coder->out->data + coder->out->size - 1;
    unsigned sum = *at + (unsigned)__builtin_add_overflow(coder->low, step, &coder->low);
    for (*at = (uint8_t)sum; UNLIKELY(sum > UINT8_MAX); *at = (uint8_t)sum)
        sum = *--at + 1U;
}

ALWAYS_INLINE void range_put_byte(struct range_encoder *coder)
{
    struct buffer *out = coder->out;
    *(LIKELY(out->size < out->capacity) ? out->data + out->size : buffer_room(out, 1)) = (uint8_t)(coder->low >> 24);
    out->size++;
    coder->low <<= 8;
}

/* Codes the interval of `size` units from `start`. A unit is coder->range divided by the total. */
ALWAYS_INLINE void range_encode(struct range_encoder *coder, uint32_t unit, uint32_t start, uint32_t size)
{
    range_raise(coder, unit * start);
    for (coder->range = unit * size; coder->range < RANGE_LEAST; coder->range <<= 8)
        range_put_byte(coder);
}

/* Codes the low `count` bits of a value, in groups from the highest down. */
ALWAYS_INLINE void range_encode_bits(struct range_encoder *coder, uint64_t value, unsigned count)
{
    while (count > 0) {
        unsigned group = (unsigned)smaller(count, RANGE_MOST_BITS);
        count -= group;
        range_encode(coder, coder->range >> group, (uint32_t)(value >> count) & ((1U << group) - 1), 1);
    }
}

/* One more byte is enough, since the decoder reads zeroes after the end. */
static inline void range_encoder_finish(struct range_encoder *coder)
{
    range_raise(coder, RANGE_LEAST - 1);
    range_put_byte(coder);
}

struct range_decoder {
    struct input input;
    uint32_t code, range;
};

ALWAYS_INLINE void range_take_byte(struct range_decoder *coder)
{
    coder->code = coder->code << 8 | (LIKELY(coder->input.at < coder->input.end) ? *coder->input.at++ : 0U);
}

static inline struct range_decoder range_decoder_of(struct input input)
{
    struct range_decoder coder = {input, 0, UINT32_MAX};
    for (size_t i = 0; i < sizeof coder.code; i++)
        range_take_byte(&coder);
    return coder;
}

/* Consumes the interval that holds coder->code. */
ALWAYS_INLINE void range_decode(struct range_decoder *coder, uint32_t unit, uint32_t start, uint32_t size)
{
    coder->code -= unit * start;
    for (coder->range = unit * size; coder->range < RANGE_LEAST; coder->range <<= 8)
        range_take_byte(coder);
}

/* Decodes one of `choices` equally likely numbers. */
ALWAYS_INLINE uint32_t range_decode_choice(struct range_decoder *coder, uint32_t choices)
{
    uint32_t unit = coder->range / choices, number = coder->code / unit;
    if (UNLIKELY(number >= choices))
        arena_fail_damaged(coder->input.arena);
    range_decode(coder, unit, number, 1);
    return number;
}

ALWAYS_INLINE uint64_t range_decode_bits(struct range_decoder *coder, unsigned count)
{
    uint64_t value = 0;
    while (count > 0) {
        unsigned group = (unsigned)smaller(count, RANGE_MOST_BITS);
        value = value << group | range_decode_choice(coder, 1U << group);
        count -= group;
    }
    return value;
}
