/* Folds exact repetition out of a sequence of (value, length) pairs, as they arrive.
 *
 * The result is a flat list of steps. A step is a pair, or a repeat: "play the `back` steps before me over and over
 * until `length` more has gone by". A repeat and the steps it plays form one node, and nodes repeat in turn. Because a
 * repeat may stop part of the way through, a stride nested d deep takes about 2d steps. */
#ifndef RONDO_COMPRESS_CYCLE_H
#define RONDO_COMPRESS_CYCLE_H

#include "compress/repeats.h"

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
    uint64_t open_key;
    uint32_t open_start, expected;
};

/* Takes the pair if the open repeat predicted it. Saves one word and allocates nothing. */
bool cycle_follow(struct arena *arena, struct cycle *cycle, int64_t value, uint64_t length);
void cycle_push(struct arena *arena, struct cycle *cycle, int64_t value, uint64_t length);
/* A number of leading steps, at least half of them, that ends between nodes. The choice follows the content, so a
 * sequence that comes round again is soon cut at the same places. The cycle must not be open. */
size_t cycle_choose_cut(const struct arena *arena, const struct cycle *cycle);
void cycle_drop(struct arena *arena, struct cycle *cycle, size_t steps);
/* The pair that the repeat at `steps[repeat]` would play next. */
const struct step *cycle_predict(const struct step *steps, size_t repeat);

#endif
