/* Folds exact repetition out of a sequence of (value, length) pairs, as they arrive.
 *
 * The result is a flat list of steps. A step is a pair, or a repeat: "play the `back` steps before me over and over
 * until `length` more has gone by". A repeat and the steps it plays form one node, and nodes repeat in turn. Because a
 * repeat may stop part of the way through, a stride nested d deep takes about 2d steps. */
#pragma once

#include "compress/period_detector.h"

struct step {
    int64_t value;
    uint64_t length;
    uint64_t back; /* zero for a pair */
};

struct cycle {
    struct vector steps;
    uint64_t open; /* the last step is a repeat that may still lengthen */

    /* The rest is index and prediction, and is not logged. */
    struct vector nodes, frames;
    struct repeats repeats;
    uint64_t open_key, period; /* of the open repeat */
    uint64_t surprises;        /* pairs that were not predicted */
    uint32_t open_start, expected;
    bool is_blind; /* pairs are only listed, and no key is in `repeats` */
    size_t seen;   /* then the steps that `nodes` covers */
};

static inline bool cycle_expects(const struct arena *arena, const struct cycle *cycle, int64_t value, uint64_t length)
{
    const struct step *expected = VECTOR_ITEMS(arena, &cycle->steps, struct step) + cycle->expected;
    return cycle->open && expected->value == value && expected->length == length;
}

/* Takes the expected pair. The caller has saved the last step's length. */
void cycle_advance(const struct arena *arena, struct cycle *cycle);
void cycle_push(struct arena *arena, struct cycle *cycle, int64_t value, uint64_t length);
/* Lengthens the open repeat by some whole periods. The arena must not be logged. */
void cycle_skip(const struct arena *arena, struct cycle *cycle, uint64_t length);

struct cut {
    size_t steps;
    bool recurs; /* the last few steps also stand earlier in the list */
};

/* A number of leading steps, at least half of them, that ends between nodes. The choice follows the content, so a
 * sequence that comes round again is soon cut at the same places. The cycle must not be open. Uses the scratch. */
struct cut cycle_choose_cut(struct arena *arena, const struct cycle *cycle);
/* Leaves the cycle blind. */
void cycle_drop(struct arena *arena, struct cycle *cycle, size_t steps);
/* Ends blindness, and folds what has been listed meanwhile. Uses the scratch. */
void cycle_look_again(struct arena *arena, struct cycle *cycle);
/* The pair that the repeat at `steps[repeat]` would play next. */
const struct step *cycle_predict(const struct step *steps, size_t repeat);
