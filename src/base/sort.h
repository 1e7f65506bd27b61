/* Sorting and binary search. qsort() may call malloc(), which code that runs while a process exits must not do. */
#pragma once

#include "base/arena.h"

/* A stable merge sort. It allocates a copy of the items in the arena, unless they are already in order. */
void sort_items(struct arena *arena, void *items, size_t count, size_t size,
                int (*compare)(const void *, const void *));

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline int compare_descending(double a, double b)
{
    return (a < b) - (a > b);
}

/* Binary search: the first `index` from `low` up to `end` for which `condition` holds, or `end` if there is none. The
 * condition must also hold for all later indexes. Example: FIRST_INDEX_WHERE(i, 0, count, items[i].key >= key). */
#define FIRST_INDEX_WHERE(index, low, end, condition) \
    __extension__({                                   \
        size_t low_ = (low);                          \
        for (size_t high_ = (end); low_ < high_;) {   \
            size_t index = low_ + (high_ - low_) / 2; \
            if (condition)                            \
                high_ = (index);                      \
            else                                      \
                low_ = (index) + 1;                   \
        }                                             \
        low_;                                         \
    })
