/* Chooses how to model the literals of a sequence, by coding a sample in each way, and then codes it. */
#include "compress/coding/match_finder.h"

enum {
    FEWEST_SAMPLED = 256,
    MOST_SAMPLED = 8192,
    SAMPLED_SHARE = 8,
    FEWEST_FOR_CONTEXT = 24,
    LONGEST_PERIOD = 64,
    PERIOD_SAMPLE = 192,
    MANY_MATCHES = 32,
    SHORT_MATCH_ITEMS_PER_BYTE = 12,
    LEAST_SOURCE_SHARE = 16,
};

struct encoder {
    struct arena *arena;
    struct sequence sequence;
    const struct sequence_inputs *inputs;
    const struct match *matches;
    size_t match_count;
    struct sequence_models *models;
    struct buffer *trial;
};

struct span {
    size_t start, end;
};

/* Returns the literals before match m, or with m equal to the count those after the last match. */
static struct span literals_before(const struct encoder *encoder, size_t m)
{
    const struct match *matches = encoder->matches;
    return (struct span){m == 0 ? 0 : matches[m - 1].at + matches[m - 1].length,
                         m == encoder->match_count ? encoder->sequence.count : matches[m].at};
}

/* Sets the base, the scale and the choices, and returns the number of literals. */
static size_t fit_literals(const struct encoder *encoder, struct literal_coding *coding)
{
    size_t count = 0;
    int64_t least = 0, most = INT64_MIN;
    uint64_t scale = 0;
    for (size_t m = 0; m <= encoder->match_count; m++) {
        for (struct span span = literals_before(encoder, m); span.start < span.end; span.start++) {
            int64_t item = encoder->sequence.items[span.start];
            least = count++ == 0 ? item : least;
            most = item > most ? item : most;
            if (scale != 1 && item != least)
                scale = common_divisor((uint64_t)(item > least ? wrapping_sub(item, least) : wrapping_sub(least, item)),
                                       scale);
            least = item < least ? item : least;
        }
    }
    coding->base = least;
    coding->scale = larger(scale, 1);
    coding->choices = 1 + (count == 0 ? 0 : smaller((uint64_t)wrapping_sub(most, least) / coding->scale, UINT32_MAX));
    return count;
}

/* Returns whether each literal is below its side item, as a rank is below the number of draws left. */
static bool side_gives_choices(const struct encoder *encoder, struct literal_coding coding)
{
    const int64_t *side = encoder->inputs->side;
    for (size_t m = 0; m <= encoder->match_count && side != NULL; m++)
        for (struct span span = literals_before(encoder, m); span.start < span.end; span.start++)
            if (side[span.start] > SEQUENCE_MOST_CHOICES ||
                wrapping_sub(encoder->sequence.items[span.start], coding.base) >= side[span.start])
                return false;
    return side != NULL;
}

ALWAYS_INLINE uint64_t number_of(struct literal_coding coding, int64_t item)
{
    uint64_t offset = (uint64_t)wrapping_sub(item, coding.base);
    return UNLIKELY(coding.scale > 1) ? offset / coding.scale : offset;
}

static void encode_uniform(const struct encoder *encoder, struct range_encoder *shared, struct literal_coding coding,
                           struct span span)
{
    struct range_encoder coder = *shared;
    for (const int64_t *items = encoder->sequence.items; span.start < span.end; span.start++) {
        uint32_t choices = (uint32_t)choices_at(&coding, encoder->inputs, span.start);
        if (choices > 1)
            range_encode(&coder, coder.range / choices, (uint32_t)number_of(coding, items[span.start]), 1);
    }
    *shared = coder;
}

static void encode_literals(const struct encoder *encoder, struct range_encoder *coder, struct literal_coding coding,
                            struct span span)
{
    if (coding.model == LITERALS_UNIFORM) {
        encode_uniform(encoder, coder, coding, span);
        return;
    }
    for (const int64_t *items = encoder->sequence.items; span.start < span.end; span.start++) {
        struct frequencies *list = &encoder->models->contexts[context_of(&coding, encoder->inputs, items, span.start)];
        uint64_t number = number_of(coding, items[span.start]);
        if (coding.model == LITERALS_BY_CLASS) {
            encode_by_class(coder, list, number);
        } else if (!frequencies_encode(coder, list, number)) {
            if (coding.context == CONTEXT_NONE)
                encode_by_class(coder, &encoder->models->literals.classes, number);
            else
                encode_number(coder, &encoder->models->literals, number);
            frequencies_add(encoder->arena, list, number);
        }
    }
}

static void clear_list(struct frequencies *list)
{
    list->count = list->escape = list->total = 0;
}

/* Keeps the room that the lists have grown to. */
static void clear_literal_models(struct sequence_models *models)
{
    for (size_t i = 0; i < SEQUENCE_CONTEXTS; i++)
        clear_list(&models->contexts[i]);
    clear_list(&models->literals.seen);
    clear_list(&models->literals.classes);
}

/* Returns the size of the first literals. If more follow, those at the end of the sample count more, since the model
 * has learned by then. */
static size_t size_of_sample(const struct encoder *encoder, struct literal_coding coding, size_t sample, size_t all)
{
    encoder->trial->size = 0;
    write_unsigned(encoder->trial, 0);
    struct range_encoder coder = range_encoder_of(encoder->trial);
    size_t done = 0, half = sample / 2, first_half_size = 0;
    for (size_t m = 0; m <= encoder->match_count && done < sample; m++) {
        for (struct span span = literals_before(encoder, m); span.start < span.end && done < sample;) {
            size_t count = smaller(span.end - span.start, (done < half ? half : sample) - done);
            encode_literals(encoder, &coder, coding, (struct span){span.start, span.start + count});
            span.start += count;
            done += count;
            first_half_size = done == half ? encoder->trial->size : first_half_size;
        }
    }
    clear_literal_models(encoder->models);
    return encoder->trial->size + (encoder->trial->size - first_half_size) * (all - sample) / (sample - half);
}

/* Returns the distance at which items are most often equal, if that is well above the average, and otherwise 0. */
static size_t likely_period(struct sequence sequence)
{
    if (sequence.count < LONGEST_PERIOD + PERIOD_SAMPLE)
        return 0;
    uint8_t hashes[LONGEST_PERIOD + PERIOD_SAMPLE];
    for (size_t i = 0; i < sizeof hashes; i++)
        hashes[i] =
            (uint8_t)((uint64_t)sequence.items[(sequence.count - sizeof hashes) / 2 + i] * HASH_MULTIPLIER >> 56);
    size_t best = 0, most = 0, all = 0;
    for (size_t period = 2; period <= LONGEST_PERIOD; period++) {
        uint8_t equal = 0;
        for (size_t i = 0; i < PERIOD_SAMPLE; i++)
            equal += hashes[i] == hashes[i + period];
        all += equal;
        /* A multiple of the period does as well as the period. */
        if (equal > most + most / 8) {
            most = equal;
            best = period;
        }
    }
    return 2 * most * LONGEST_PERIOD > 3 * all ? best : 0;
}

static bool has_context(const struct encoder *encoder, struct literal_coding coding)
{
    if (coding.context == CONTEXT_PHASE)
        return coding.period != 0;
    if (coding.context == CONTEXT_SOURCE)
        return encoder->inputs->source.count > 0;
    return coding.context != CONTEXT_SIDE || encoder->inputs->side != NULL;
}

static struct literal_coding choose_coding(const struct encoder *encoder, size_t *literals)
{
    struct literal_coding best = {0};
    size_t all = *literals = fit_literals(encoder, &best);
    if (best.choices == 1) {
        best.model = LITERALS_UNIFORM;
        return best;
    }
    size_t sample = smaller(all, larger(FEWEST_SAMPLED, smaller(MOST_SAMPLED, all / SAMPLED_SHARE)));
    size_t least = size_of_sample(encoder, best, sample, all);
    best.period = all < FEWEST_SAMPLED ? 0 : likely_period(encoder->sequence);
    struct literal_coding coding = best;
    static const enum context_kind KINDS[] = {CONTEXT_SIDE, CONTEXT_SOURCE, CONTEXT_PREVIOUS, CONTEXT_TWO,
                                              CONTEXT_PHASE};
    for (size_t k = 0; k < COUNT_OF(KINDS) && all >= FEWEST_FOR_CONTEXT; k++) {
        coding.context = KINDS[k];
        if (!has_context(encoder, coding) || (coding.context == CONTEXT_TWO && best.context != CONTEXT_PREVIOUS))
            continue;
        /* A phase may slip after the sample, so it must win clearly. */
        size_t size = size_of_sample(encoder, coding, sample, all);
        if (size + size / (coding.context == CONTEXT_PHASE ? 4 : 32) < least) {
            least = size;
            best = coding;
        }
    }
    /* The faster models also win if they are slightly larger. */
    least += least / 64;
    coding = best;
    coding.model = LITERALS_BY_CLASS;
    size_t size = size_of_sample(encoder, coding, sample, all);
    if (size <= least) {
        best = coding;
        least = smaller(least, size + size / 64);
    }
    if (coding.choices > SEQUENCE_MOST_CHOICES)
        return best;
    coding.model = LITERALS_UNIFORM;
    coding.context = side_gives_choices(encoder, coding) ? CONTEXT_SIDE : CONTEXT_NONE;
    return size_of_sample(encoder, coding, sample, all) <= least ? coding : best;
}

static void encode_match(struct range_encoder *coder, struct sequence_models *models, const struct match_state *state,
                         struct match match, bool follows_literal)
{
    encode_number(coder, &models->kinds[follows_literal], match.kind);
    if (match.kind == MATCH_NEW_DISTANCE)
        encode_number(coder, &models->distances, match.at - match.from - 1);
    else if (match.kind == MATCH_SOURCE_NEW)
        encode_number(coder, &models->source_steps, zigzag((int64_t)(match.from - state->source_end)));
    encode_number(coder, &models->lengths[match.kind], match.length - 1);
}

static void write_coding(struct buffer *out, struct literal_coding coding)
{
    write_unsigned(out, (unsigned)coding.context << SEQUENCE_CONTEXT_SHIFT | (coding.scale > 1 ? SEQUENCE_SCALED : 0) |
                            coding.model);
    if (coding.context == CONTEXT_PHASE)
        write_unsigned(out, coding.period - 1);
    if (coding.model == LITERALS_UNIFORM)
        write_unsigned(out, coding.choices - 1);
    write_signed(out, coding.base);
    if (coding.scale > 1)
        write_unsigned(out, coding.scale);
}

struct encoded {
    struct slice bytes;
    size_t literals, match_bytes;
    size_t from_source; /* how many items the source gave, or served as a context */
};

static struct encoded encode(struct encoder *encoder)
{
    struct sequence_models *models = encoder->models = ARENA_NEW(encoder->arena, struct sequence_models, 1);
    struct encoded encoded = {0};
    struct literal_coding coding = choose_coding(encoder, &encoded.literals);
    struct buffer out = {.arena = encoder->arena};
    write_coding(&out, coding);
    struct range_encoder coder = range_encoder_of(&out);
    struct match_state state = FIRST_MATCH_STATE;
    for (size_t m = 0; m < encoder->match_count; m++) {
        struct span span = literals_before(encoder, m);
        encoded.match_bytes -= out.size;
        encode_number(&coder, &models->literal_counts, 1 + span.end - span.start);
        encoded.match_bytes += out.size;
        encode_literals(encoder, &coder, coding, span);
        encoded.match_bytes -= out.size;
        encode_match(&coder, models, &state, encoder->matches[m], span.end > span.start);
        encoded.match_bytes += out.size;
        match_state_update(&state, encoder->matches[m]);
        encoded.from_source += match_is_in_source(encoder->matches[m].kind) ? encoder->matches[m].length : 0;
    }
    struct span rest = literals_before(encoder, encoder->match_count);
    if (rest.start < rest.end) {
        encode_number(&coder, &models->literal_counts, 0);
        encode_literals(encoder, &coder, coding, rest);
    }
    range_encoder_finish(&coder);
    encoded.bytes = buffer_slice(&out);
    encoded.from_source += coding.context == CONTEXT_SOURCE ? encoded.literals : 0;
    return encoded;
}

static struct encoded encode_best(struct arena *arena, struct sequence sequence, const struct sequence_inputs *inputs)
{
    struct vector matches = find_matches(arena, sequence, inputs);
    struct buffer trial = {.arena = arena};
    struct encoder encoder = {arena,         sequence,       inputs, VECTOR_ITEMS(arena, &matches, struct match),
                              matches.count, .trial = &trial};
    struct encoded matched = encode(&encoder);
    /* The finder knows nothing of contexts. If its matches are many or short, the contexts may do better alone. */
    bool are_many = matches.count > MANY_MATCHES && matched.from_source == 0;
    bool are_short = matched.match_bytes * SHORT_MATCH_ITEMS_PER_BYTE >= sequence.count - matched.literals;
    if (matched.match_bytes <= matched.bytes.size / 32 || !(are_many || are_short))
        return matched;
    encoder.match_count = 0;
    struct encoded unmatched = encode(&encoder);
    return unmatched.bytes.size < matched.bytes.size ? unmatched : matched;
}

struct slice sequence_encode(struct arena *arena, struct sequence sequence, struct sequence_inputs *inputs)
{
    struct encoded encoded = encode_best(arena, sequence, inputs);
    if (inputs->source.count == 0 || encoded.from_source * LEAST_SOURCE_SHARE >= sequence.count)
        return encoded.bytes;
    inputs->source.count = 0;
    return encoded.from_source == 0 ? encoded.bytes : encode_best(arena, sequence, inputs).bytes;
}
