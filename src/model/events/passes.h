/* Runs the passes of model/visit/visitor.h within an analysis, and has what several of them need. */
#pragma once

#include "model/events/analysis_context.h"
#include "model/visit/rank_classes.h"

/* Runs a pass on all ranks that the filter admits. The pass should empty the analysis's `arena` for each. Returns false
 * if it must be run anew; see visit_has_given_up(). */
bool analysis_visit(struct analysis *analysis, struct pass pass);
void analysis_visit_rank(struct analysis *analysis, struct pass pass, int64_t rank);
/* Sorts the admitted ranks for work that is not a pass. The result lives as long as the analysis. */
struct rank_classes analysis_rank_classes(struct analysis *analysis, struct visit_needs needs);
/* Returns an array for visit_needs.params that asks for the file of each call. */
uint32_t *params_of_files(struct analysis *analysis);

/* These split the ranks evenly into up to `count` groups, and return a rank's group, or a group's first rank. */
static inline size_t group_of_rank(int64_t rank, int64_t ranks, size_t count)
{
    return (size_t)((uint64_t)rank * smaller(count, (uint64_t)ranks) / (uint64_t)ranks);
}

static inline int64_t first_rank_of(size_t group, int64_t ranks, size_t count)
{
    count = smaller(count, (uint64_t)ranks);
    return (int64_t)((group * (uint64_t)ranks + count - 1) / count);
}

enum { CALL_DEPTHS = 8 };

/* Where a call is among the calls around it. It fits in a note. */
struct call_nesting {
    uint16_t admitted_above;     /* a bit for each layer that has an admitted call around it */
    uint8_t layer, parent_layer; /* the latter is LAYERS without a parent */
    bool is_admitted, has_parent, is_parent_admitted;
    uint8_t unused;
};

/* The calls that are running. Starts as zeros. */
struct running_calls {
    uint64_t stream;
    size_t open;
    struct call_nesting levels[CALL_DEPTHS];
};

/* Call this for every call, in order. It returns a note. */
int64_t running_calls_follow(struct running_calls *stack, struct analysis *analysis, const rondo_call *call);

static inline struct call_nesting nesting_in(int64_t note)
{
    struct call_nesting nesting;
    _Static_assert(sizeof nesting == sizeof note, "it must fit in a note");
    memcpy(&nesting, &note, sizeof note);
    return nesting;
}
