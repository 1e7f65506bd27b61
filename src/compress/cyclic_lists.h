/* Spells out a series that goes round a short list, an item a step.
 *
 * Ranks share a variant only if their series have the same operations, and those depend on which items happen to be
 * equal: a missing neighbour at a grid's face, or two equal coordinates on its diagonal. Spelt out, all have the same
 * operations, and each step depends on one or two coordinates, so it is regular over ranks. */
#pragma once

#include "compress/series.h"

/* Both return other series as they are. */
struct slice spell_out_cycle(struct arena *arena, struct slice series);
/* For the `count` items of an array, if each call passed the same few. */
struct slice spell_out_array(struct arena *arena, struct slice items, struct slice lengths, uint64_t count);

/* Whether a parameter is the same after every `calls` calls. It has `width` columns, which follow an array's lengths.
 */
bool columns_go_round(const struct series *columns, bool is_array, size_t width, uint64_t calls);
