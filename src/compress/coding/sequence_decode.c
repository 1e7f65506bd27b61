#include "compress/coding/sequence.h"

struct decoder {
    struct range_decoder coder;
    struct sequence_models *models;
    struct literal_coding coding;
    struct sequence sequence;
    const struct sequence_inputs *inputs;
};

static struct literal_coding read_coding(struct input *input)
{
    uint64_t head = read_below(input, CONTEXT_KINDS << SEQUENCE_CONTEXT_SHIFT);
    struct literal_coding coding = {(enum context_kind)(head >> SEQUENCE_CONTEXT_SHIFT), (enum literal_model)(head & 3),
                                    .scale = 1};
    if (coding.model == LITERAL_MODELS)
        input_damaged(input);
    if (coding.context == CONTEXT_PHASE)
        coding.period = 1 + read_below(input, SEQUENCE_CONTEXTS);
    if (coding.model == LITERALS_UNIFORM)
        coding.choices = 1 + read_below(input, SEQUENCE_MOST_CHOICES);
    coding.base = read_signed(input);
    if (head & SEQUENCE_SCALED)
        coding.scale = read_unsigned(input);
    return coding;
}

static void decode_uniform(struct decoder *decoder, size_t at, size_t end)
{
    struct range_decoder coder = decoder->coder;
    const struct literal_coding coding = decoder->coding;
    for (int64_t *items = decoder->sequence.items; at < end; at++) {
        uint64_t choices = choices_at(&coding, decoder->inputs, at);
        if (choices - 1 >= SEQUENCE_MOST_CHOICES)
            arena_fail_damaged(coder.input.arena);
        uint64_t number = choices == 1 ? 0 : range_decode_choice(&coder, (uint32_t)choices);
        items[at] = wrapping_add(coding.base, (int64_t)(number * coding.scale));
    }
    decoder->coder = coder;
}

static void decode_modelled(struct decoder *decoder, size_t at, size_t end)
{
    struct range_decoder coder = decoder->coder;
    const struct literal_coding coding = decoder->coding;
    for (int64_t *items = decoder->sequence.items; at < end; at++) {
        struct frequencies *list = &decoder->models->contexts[context_of(&coding, decoder->inputs, items, at)];
        uint64_t number;
        if (coding.model == LITERALS_BY_CLASS) {
            number = decode_by_class(&coder, list);
        } else if (!frequencies_decode(&coder, list, &number)) {
            decoder->coder = coder;
            number = coding.context == CONTEXT_NONE
                         ? decode_by_class(&decoder->coder, &decoder->models->literals.classes)
                         : decode_number(&decoder->coder, &decoder->models->literals);
            coder = decoder->coder;
            frequencies_add(coder.input.arena, list, number);
        }
        items[at] = wrapping_add(coding.base, (int64_t)(number * coding.scale));
    }
    decoder->coder = coder;
}

static struct match decode_match(struct decoder *decoder, const struct match_state *state, size_t at,
                                 bool follows_literal)
{
    struct range_decoder *coder = &decoder->coder;
    struct sequence_models *models = decoder->models;
    uint64_t kind = decode_number(coder, &models->kinds[follows_literal]), from;
    if (kind == MATCH_SAME_DISTANCE)
        from = at - state->distance;
    else if (kind == MATCH_EARLIER_DISTANCE)
        from = at - state->earlier_distance;
    else if (kind == MATCH_NEW_DISTANCE)
        from = at - 1 - decode_number(coder, &models->distances);
    else if (kind == MATCH_SOURCE_IN_STEP)
        from = state->source_end + (at - state->copy_end);
    else if (kind == MATCH_SOURCE_NEXT)
        from = state->source_end;
    else if (kind == MATCH_SOURCE_NEW)
        from = state->source_end + (uint64_t)unzigzag(decode_number(coder, &models->source_steps));
    else
        input_damaged(&coder->input);
    struct match match = {(enum match_kind)kind, at, from, 1 + decode_number(coder, &models->lengths[kind])};
    size_t known = decoder->inputs->source.count;
    bool can_copy = match_is_in_source(match.kind) ? from < known && match.length <= known - from : from < at;
    if (!can_copy || match.length - 1 >= decoder->sequence.count - at)
        input_damaged(&coder->input);
    return match;
}

void sequence_decode(struct input input, struct sequence sequence, const struct sequence_inputs *inputs)
{
    struct decoder decoder = {.coding = read_coding(&input), .sequence = sequence, .inputs = inputs};
    decoder.coder = range_decoder_of(input);
    decoder.models = ARENA_NEW(input.arena, struct sequence_models, 1);
    struct match_state state = FIRST_MATCH_STATE;
    for (size_t at = 0; at < sequence.count;) {
        /* Zero stands for all that are left. */
        uint64_t code = decode_number(&decoder.coder, &decoder.models->literal_counts);
        if (code > sequence.count - at)
            input_damaged(&input);
        size_t literals = code == 0 ? sequence.count - at : code - 1;
        if (decoder.coding.model == LITERALS_UNIFORM)
            decode_uniform(&decoder, at, at + literals);
        else
            decode_modelled(&decoder, at, at + literals);
        at += literals;
        if (code == 0)
            break;
        struct match match = decode_match(&decoder, &state, at, literals > 0);
        bool is_in_source = match_is_in_source(match.kind);
        const int64_t *from = (is_in_source ? inputs->source.items : sequence.items) + match.from;
        int64_t shift = is_in_source ? inputs->shift : 0;
        for (size_t end = at + match.length; at < end; at++)
            sequence.items[at] = wrapping_add(*from++, shift);
        match_state_update(&state, match);
    }
}
