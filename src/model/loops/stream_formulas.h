/* Fits the formulas of one stream. stream_formulas.c picks a function by each parameter's coding, and array_formulas.c,
 * file_name_formulas.c and peer_formulas.c handle the special ones. */
#pragma once

#include "model/loops/loop_tree.h"

#define NO_FORMULA ((struct formula){.type = FORMULA_UNKNOWN})

/* A line of the selected stream. */
struct gather {
    struct loops *loops;
    struct line *line;
    const struct layout *layout;
    uint32_t member;
    int64_t rank;
    bool has_like_ranks; /* the rank is a sample from a larger box */
};

static inline const struct series *gather_column(const struct gather *gather, size_t index)
{
    return loops_series(gather->loops, gather->line->entity, index);
}

/* Returns a space without axes. If the range is empty, nothing is known of the values. */
static inline struct space range_space(uint64_t first, uint64_t end)
{
    return (struct space){.first = first, .last = end - 1, .is_range_only = true};
}

struct formula formula_as_codes(struct formula formula, const struct space *space);
/* Like formula_fit(), but flags and named constants get a table, since arithmetic on them makes no sense. */
struct formula formula_fit_coding(const struct series *series, const struct space *space, enum coding coding);

void gather_add(const struct gather *gather, struct cell *cell, struct formula formula);
void gather_peer(const struct gather *gather, struct argument *argument, size_t index);
void gather_array(const struct gather *gather, struct cell *cells, const struct param_layout *param);
struct formula gather_text(const struct gather *gather, const struct param_layout *param);
void gather_name(const struct gather *gather, struct cell *cells, const struct param_layout *param, size_t name);
bool gather_admits_file(const struct gather *gather);
