/* Codes a finite sequence of integers, as LZ77 does bytes: each item is a literal or part of a match. A match copies
 * earlier items, or items of one other sequence, the "source". Each literal is modelled in a context. */
#pragma once

#include "base/hash_table.h"
#include "compress/coding/number_model.h"

struct sequence {
    int64_t *items;
    size_t count;
};

/* What selects the model of a literal. */
enum context_kind {
    CONTEXT_NONE,
    CONTEXT_PREVIOUS, /* the item before */
    CONTEXT_TWO,      /* the two items before */
    CONTEXT_PHASE,    /* the index modulo a period, which is the position in a loop */
    CONTEXT_SIDE,     /* the item of the side sequence, which the caller supplies */
    CONTEXT_SOURCE,   /* the item of the source */
    CONTEXT_KINDS
};

/* Where a match copies from. */
enum match_kind {
    MATCH_SAME_DISTANCE,
    MATCH_EARLIER_DISTANCE,
    MATCH_NEW_DISTANCE,
    MATCH_SOURCE_IN_STEP, /* as far after the last match in the source as this item is after that match's copy */
    MATCH_SOURCE_NEXT,    /* right after the last match in the source */
    MATCH_SOURCE_NEW,
    MATCH_KINDS
};

/* How a literal is coded. The later ways are faster. */
enum literal_model {
    LITERALS_LISTED,   /* by the frequency of each number */
    LITERALS_BY_CLASS, /* by the frequency of each size class */
    LITERALS_UNIFORM,  /* as one of `choices` equally likely numbers; under CONTEXT_SIDE, the side item is how many */
    LITERAL_MODELS
};

/* The head of a stored sequence has the model in its low two bits, then this flag, and then the context's kind. */
enum { SEQUENCE_SCALED = 4, SEQUENCE_CONTEXT_SHIFT = 3 };
enum { SEQUENCE_CONTEXTS = 256, SEQUENCE_MOST_CHOICES = 1 << RANGE_MOST_BITS };

/* What both sides know before they code a sequence. */
struct sequence_inputs {
    struct sequence source; /* may be empty */
    int64_t shift;          /* is added to items that are copied from the source */
    const int64_t *side;    /* NULL, or a context for each item */
};

struct literal_coding {
    enum context_kind context;
    enum literal_model model;
    uint64_t period, choices;
    int64_t base; /* a literal is base + scale * number */
    uint64_t scale;
};

/* The state of the coding that matches change. */
struct match_state {
    uint64_t distance, earlier_distance;
    uint64_t source_end, copy_end; /* of the last match in the source */
};

#define FIRST_MATCH_STATE ((struct match_state){1, 2, 0, 0})

struct sequence_models {
    struct frequencies contexts[SEQUENCE_CONTEXTS];
    struct number_model literals, literal_counts, kinds[2], distances, source_steps, lengths[MATCH_KINDS];
};

ALWAYS_INLINE size_t context_of(const struct literal_coding *coding, const struct sequence_inputs *inputs,
                                const int64_t *items, size_t index)
{
    uint64_t key = 0;
    if (coding->context == CONTEXT_PREVIOUS && index >= 1)
        key = (uint64_t)items[index - 1];
    else if (coding->context == CONTEXT_TWO && index >= 2)
        key = (uint64_t)items[index - 1] + 37 * (uint64_t)items[index - 2];
    else if (coding->context == CONTEXT_PHASE)
        return index % coding->period;
    else if (coding->context == CONTEXT_SIDE && inputs->side != NULL)
        key = (uint64_t)inputs->side[index];
    else if (coding->context == CONTEXT_SOURCE && index < inputs->source.count)
        key = (uint64_t)inputs->source.items[index];
    return key * HASH_MULTIPLIER >> 56;
}

static inline uint64_t choices_at(const struct literal_coding *coding, const struct sequence_inputs *inputs,
                                  size_t index)
{
    return coding->context == CONTEXT_SIDE && inputs->side != NULL ? (uint64_t)inputs->side[index] : coding->choices;
}

static inline bool match_is_in_source(enum match_kind kind)
{
    return kind >= MATCH_SOURCE_IN_STEP;
}

struct match {
    enum match_kind kind;
    uint64_t at, from, length;
};

static inline void match_state_update(struct match_state *state, struct match match)
{
    if (match_is_in_source(match.kind)) {
        state->source_end = match.from + match.length;
        state->copy_end = match.at + match.length;
    } else if (match.kind != MATCH_SAME_DISTANCE) {
        state->earlier_distance = state->distance;
        state->distance = match.at - match.from;
    }
}

/* Returns the stored form of a sequence that is not empty, without its count. All memory comes from the arena.
 * If the source saves little, this empties inputs->source: streams that have the same sequence but different sources
 * would not share it. */
struct slice sequence_encode(struct arena *arena, struct sequence sequence, struct sequence_inputs *inputs);
/* Fills the items of a sequence. The models are allocated in the input's arena. */
void sequence_decode(struct input input, struct sequence sequence, const struct sequence_inputs *inputs);
