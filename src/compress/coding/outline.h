/* Splits a series into an outline and values, and puts them together again. The outline has the operations that are
 * long or endless, and in place of the others it has "stretches", each of which takes some of the values. */
#pragma once

#include "compress/coding/sequence.h"
#include "compress/series.h"

/* The values of all stretches, less the series's first value. The first of them is that value itself, and so 0. */
struct outline_values {
    struct sequence items;
    int64_t *lengths;     /* NULL, or how many times each item occurs in a row */
    bool are_differences; /* the items are the differences between the values */
};

/* Returns the values as items, which are runs if that makes them far fewer. It stops at about `most_items`, and keeps
 * the remaining operations in the outline. The result is in `arena`, and the outline's arena serves for the work. */
struct outline_values outline_split(struct arena *arena, const struct series *series, size_t most_items,
                                    struct buffer *outline);
/* Returns a stored series without its first value. Fails the arena if the outline and the values do not fit together.
 */
struct slice outline_fill(struct arena *arena, struct slice outline, struct outline_values values);
