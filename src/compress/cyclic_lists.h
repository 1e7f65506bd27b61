/* Rewrites a series that cycles through a short list, such as a rank's neighbours, with one step for each item.
 *
 * Ranks share a variant only if their series have the same operations. Those depend on which items happen to be equal,
 * as with a missing neighbour at a grid's face, or two equal coordinates on its diagonal. After this rewrite all ranks
 * have the same operations, and each step depends on one or two coordinates, so it is regular over the ranks. */
#pragma once

#include "compress/series.h"

/* Returns the rewritten series, or the same series if it does not cycle through a short list. */
struct slice expand_cyclic_list(struct arena *arena, struct slice series);
/* The same for the `count` items of an array parameter, if each call passed the same few items. */
struct slice expand_cyclic_array(struct arena *arena, struct slice items, struct slice lengths, uint64_t count);

/* Returns the series with a step or a run in place of each number of its blocks, if that takes few operations. Ranks
 * can then share a short list whose every item moves with the rank, such as the offsets in a file type. */
struct slice expand_blocks(struct arena *arena, struct slice series);

/* Returns whether a parameter repeats every `calls` calls. It has `width` columns, after the lengths of an array. */
bool columns_have_period(const struct series *columns, bool is_array, size_t width, uint64_t calls);
