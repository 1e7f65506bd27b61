#include "compress/coding/coded_form.h"

#include "compress/coding/draws.h"
#include "compress/coding/outline.h"

bool form_is_copy(struct arena *arena, struct slice form, uint64_t *field)
{
    struct input input = input_of(arena, form);
    read_unsigned(&input);
    bool is_copy = read_unsigned(&input) == LAYOUT_COPY;
    *field = is_copy ? read_unsigned(&input) : 0;
    return is_copy;
}

static struct sequence_inputs read_source(struct input *input, struct sequence own, linked_sequences *linked,
                                          void *context)
{
    struct sequence_inputs inputs = {0};
    uint64_t source = read_unsigned(input), place = source - SOURCE_LINKED;
    if (source == SOURCE_NONE)
        return inputs;
    inputs.source =
        source == SOURCE_OWN ? own : linked(context, place / FORM_MOST_SEQUENCES)->of[place % FORM_MOST_SEQUENCES];
    if (inputs.source.count == 0)
        input_damaged(input);
    inputs.shift = read_signed(input);
    return inputs;
}

struct decoded_form form_decode(struct arena *arena, struct slice form, linked_sequences *linked, void *context)
{
    struct input input = input_of(arena, form);
    read_unsigned(&input);
    struct decoded_form decoded = {.layout = (enum form_layout)read_below(&input, LAYOUT_COPY)};
    if (decoded.layout == LAYOUT_ABSENT)
        arena_fail(arena, "these calls are not in this rank's share of the trace");
    decoded.outline = read_slice(&input);
    if (decoded.layout == LAYOUT_DRAWS)
        decoded.alphabet = draws_read_alphabet(&input);
    struct sequence *sequences = decoded.sequences.of, next = {.count = 1 + read_below(&input, UINT32_MAX)};
    const int64_t *side = NULL;
    for (size_t s = 0, count = layout_sequence_count(decoded.layout); s < count; s++) {
        struct sequence_inputs inputs = read_source(&input, sequences[0], linked, context);
        inputs.side = side;
        struct slice bytes = s + 1 < count ? read_slice(&input) : read_bytes(&input, (uint64_t)(input.end - input.at));
        sequences[s] = (struct sequence){ARENA_NEW(arena, int64_t, next.count), next.count};
        sequence_decode(input_of(arena, bytes), sequences[s], &inputs);
        next = decoded.layout == LAYOUT_DRAWS && s == 0 ? draws_left(arena, sequences[0]) : sequences[0];
        side = next.items;
    }
    return decoded;
}

struct slice form_operations(struct arena *arena, const struct decoded_form *form)
{
    const struct sequence *sequences = form->sequences.of;
    struct outline_values values = {sequences[0], .are_differences = form->layout == LAYOUT_DIFFERENCES ||
                                                                     form->layout == LAYOUT_STRIDES};
    if (form->layout == LAYOUT_DRAWS)
        values.items = draws_values(arena, &(struct draws){form->alphabet, sequences[0], sequences[1]});
    else
        values.lengths = sequences[1].items;
    return outline_fill(arena, form->outline, values);
}
