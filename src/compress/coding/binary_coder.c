#include "compress/coding/binary_coder.h"

enum { CODE_BYTES = 4, LEADING_BITS = 2 };

/* The encoder needs a byte before its own, which coder_finish() leaves out. */
struct coder coder_for_writing(struct arena *arena)
{
    struct buffer *out = ARENA_NEW(arena, struct buffer, 1);
    out->arena = arena;
    write_unsigned(out, 0);
    return (struct coder){arena, .encoder = range_encoder_of(out)};
}

struct coder coder_for_reading(struct arena *arena, struct slice bytes)
{
    if (bytes.size < CODE_BYTES)
        arena_fail_damaged(arena);
    return (struct coder){arena, true, .decoder = range_decoder_of(input_of(arena, bytes))};
}

struct slice coder_finish(struct coder *coder)
{
    if (coder->decoder.input.at != coder->decoder.input.end)
        arena_fail_damaged(coder->arena);
    if (coder->is_reading)
        return (struct slice){NULL, 0};
    for (size_t i = 0; i < CODE_BYTES; i++)
        range_put_byte(&coder->encoder);
    return (struct slice){coder->encoder.out->data + 1, coder->encoder.out->size - 1};
}

uint64_t code_raw_bits(struct coder *coder, uint64_t value, unsigned count)
{
    uint64_t coded = 0;
    while (count-- > 0)
        coded = coded << 1 | code_bit(coder, &(struct bit_model){0, 0}, value >> count & 1);
    return coded;
}

uint64_t code_number(struct coder *coder, struct bitwise_model *model, uint64_t value)
{
    unsigned length = 0, wanted = bit_length(value);
    while (length < COUNT_OF(model->longer) && code_bit(coder, &model->longer[length], wanted > length))
        length++;
    if (length == 0)
        return 0;
    uint64_t coded = 1;
    unsigned left = length - 1;
    for (; left > 0 && coded >> LEADING_BITS == 0; left--)
        coded = coded << 1 | code_bit(coder, &model->leading[length - 1][coded - 1], value >> (left - 1) & 1);
    return coded << left | code_raw_bits(coder, value, left);
}

static uint64_t checked(struct coder *coder, uint64_t value, uint64_t limit)
{
    if (value >= limit)
        arena_fail_damaged(coder->arena);
    return value;
}

uint64_t code_below(struct coder *coder, struct bitwise_model *model, uint64_t value, uint64_t limit)
{
    return checked(coder, code_number(coder, model, value), limit);
}

uint64_t code_near(struct coder *coder, struct bitwise_model *model, uint64_t value, uint64_t base)
{
    return base + (uint64_t)unzigzag(code_number(coder, model, zigzag((int64_t)(value - base))));
}

uint64_t code_near_below(struct coder *coder, struct bitwise_model *model, uint64_t value, uint64_t base,
                         uint64_t limit)
{
    return checked(coder, code_near(coder, model, value, base), limit);
}
