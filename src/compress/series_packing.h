/* Turns the steps of cycle_folding.h into the operations of a stored series (see series.h). Parts that did not fold
 * become bit-packed blocks where that is smaller. */
#pragma once

#include "base/bytes.h"
#include "compress/cycle_folding.h"

enum { PACK_MOST_STEPS = 520 };

struct packed {
    struct slice bytes; /* in the arena's scratch */
    uint64_t operations;
};

/* With `endless`, the last operation is marked as going on for ever, which saves storing its length. */
struct packed pack_steps(struct arena *arena, const struct step *steps, size_t count, bool endless);
