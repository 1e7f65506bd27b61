#include "compress/binary_coder.h"

enum { CODE_BYTES = 4, LEADING_BITS = 2 };

struct coder coder_for_writing(struct arena *arena)
{
    return (struct coder){arena, .high = UINT32_MAX, .out = {.arena = arena}};
}

struct coder coder_for_reading(struct arena *arena, struct slice bytes)
{
    struct coder coder = {arena, true, .high = UINT32_MAX, .input = input_of(arena, bytes)};
    struct slice first = read_bytes(&coder.input, CODE_BYTES);
    for (size_t i = 0; i < CODE_BYTES; i++)
        coder.code = coder.code << 8 | first.data[i];
    return coder;
}

static void shift_byte(struct coder *coder)
{
    if (coder->is_reading)
        coder->code = coder->code << 8 | read_bytes(&coder->input, 1).data[0];
    else
        write_bytes(&coder->out, &(uint8_t){(uint8_t)(coder->low >> 24)}, 1);
    coder->low <<= 8;
    coder->high = coder->high << 8 | UINT8_MAX;
}

void coder_shift(struct coder *coder)
{
    while ((coder->low ^ coder->high) >> 24 == 0)
        shift_byte(coder);
}

struct slice coder_finish(struct coder *coder)
{
    if (coder->input.at != coder->input.end)
        arena_fail_damaged(coder->arena);
    for (size_t i = 0; i < CODE_BYTES && !coder->is_reading; i++)
        shift_byte(coder);
    return buffer_slice(&coder->out);
}

uint64_t code_raw_bits(struct coder *coder, uint64_t value, unsigned count)
{
    uint64_t coded = 0;
    while (count-- > 0)
        coded = coded << 1 | code_bit(coder, &(struct bit_model){0, 0}, value >> count & 1);
    return coded;
}

uint64_t code_number(struct coder *coder, struct number_model *model, uint64_t value)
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

uint64_t code_below(struct coder *coder, struct number_model *model, uint64_t value, uint64_t limit)
{
    return checked(coder, code_number(coder, model, value), limit);
}

uint64_t code_near(struct coder *coder, struct number_model *model, uint64_t value, uint64_t base)
{
    return base + (uint64_t)unzigzag(code_number(coder, model, zigzag((int64_t)(value - base))));
}

uint64_t code_near_below(struct coder *coder, struct number_model *model, uint64_t value, uint64_t base, uint64_t limit)
{
    return checked(coder, code_near(coder, model, value, base), limit);
}
