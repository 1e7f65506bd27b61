/* Finds the matches of a sequence. It takes a match only if that is likely to cost less than its items as literals, so
 * that random items, which match by chance, keep their entropy. The time is linear in the number of items. */
#pragma once

#include "compress/coding/sequence.h"

/* Returns a vector of struct match, in order. */
struct vector find_matches(struct arena *arena, struct sequence sequence, const struct sequence_inputs *inputs);
