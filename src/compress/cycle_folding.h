/* Folds exact repetition out of a sequence of (value, length) pairs as they arrive. Columns use it for their runs.
 *
 * The result, a "cycle", is a flat list of steps. A step is a pair or a repeat. A repeat means "play the `back` steps
 * before this one again and again, for a total of `length`". A repeat and the steps that it plays form one node, and
 * nodes can repeat in turn. A repeat may stop in the middle of a round, so a stride nested d deep takes about 2d
 * steps. */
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

    /* The members below serve only for searching and prediction, and are not logged. */
    struct vector nodes, frames;
    struct period_detector detector;
    uint64_t open_key, period; /* of the open repeat */
    uint64_t mispredictions;   /* pairs that were not predicted */
    uint32_t open_start, expected;
    bool is_search_off; /* pairs are only appended, and the period detector is empty */
    size_t searched;    /* while the search is off: the number of steps that `nodes` covers */
};

static inline bool cycle_expects(const struct arena *arena, const struct cycle *cycle, int64_t value, uint64_t length)
{
    const struct step *expected = VECTOR_ITEMS(arena, &cycle->steps, struct step) + cycle->expected;
    return cycle->open && expected->value == value && expected->length == length;
}

/* A repeat being played, and the length of the open repeat at which it stops. */
struct cycle_frame {
    uint64_t step, end;
};

/* Moves the prediction from step `at` to the next pair. */
void cycle_predict_from(const struct arena *arena, struct cycle *cycle, size_t at);

/* Appends the predicted pair. The caller must have saved the last step's length in the undo log. */
ALWAYS_INLINE void cycle_advance(const struct arena *arena, struct cycle *cycle)
{
    struct step *steps = VECTOR_ITEMS(arena, &cycle->steps, struct step), *open = &steps[cycle->steps.count - 1];
    open->length += steps[cycle->expected].length;
    size_t next = &steps[cycle->expected + 1] == open ? cycle->open_start : cycle->expected + 1;
    if (LIKELY(cycle->frames.count == 1 && steps[next].back == 0))
        cycle->expected = (uint32_t)next;
    else
        cycle_predict_from(arena, cycle, cycle->expected + 1);
}

void cycle_push(struct arena *arena, struct cycle *cycle, int64_t value, uint64_t length);
/* Lengthens the open repeat by some whole periods. The arena must not be logged. */
void cycle_skip(const struct arena *arena, struct cycle *cycle, uint64_t length);

struct cut {
    size_t steps;
    bool recurs; /* the last few steps also occur earlier in the list */
};

/* Chooses how many leading steps to pack: at least half, ending between nodes. The choice depends on the content, so a
 * sequence that recurs is soon cut at the same places. The cycle must not be open. Uses the arena's scratch area. */
struct cut cycle_choose_cut(struct arena *arena, const struct cycle *cycle);
/* Removes the first steps, and turns the search for periods off. */
void cycle_drop(struct arena *arena, struct cycle *cycle, size_t steps);
/* Turns the search back on, and folds the pairs that arrived while it was off. Uses the arena's scratch area. */
void cycle_resume_search(struct arena *arena, struct cycle *cycle);
/* Returns the pair that the repeat at `steps[repeat]` would play next. */
const struct step *cycle_predict(const struct step *steps, size_t repeat);
