/* qsort() may call malloc, which code that runs as a process ends must not. */
#pragma once

#include "base/arena.h"

/* Stable. Takes a copy's worth of memory from the arena, unless the items are in order already. */
void sort_items(struct arena *arena, void *items, size_t count, size_t size,
                int (*compare)(const void *, const void *));

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}
