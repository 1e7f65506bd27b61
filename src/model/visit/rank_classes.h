/* Sorts a trace's ranks into classes, without reading any rank's calls.
 *
 * The ranks of a class have the same loops and times, and the same values in all that a pass needs, with two
 * exceptions. Offsets and the pass's drifting parameters may grow by a fixed step with the rank. And the ranks may each
 * have a file of their own, whose name has a number that grows so. */
#pragma once

#include "base/arena.h"
#include "model/visit/visitor.h"

struct rank_classes {
    size_t count;
    uint32_t *class_of; /* by rank; NO_CLASS if the filter rejects it */
    uint32_t *members;  /* the ranks, class by class; the classes are in the order of their first ranks */
    uint32_t *starts;   /* by class, and one more: where its members begin */
};

#define NO_CLASS UINT32_MAX

/* `admits` may be NULL. The result lives in `arena`, with a few numbers for each stream. With
 * NULL for `needs`, each rank is a class of its own. */
struct rank_classes rank_classes_find(struct arena *arena, const rondo_trace *trace, const struct visit_needs *needs,
                                      bool (*admits)(int64_t rank, void *filter), void *filter);

static inline struct like_ranks rank_class_at(const struct rank_classes *classes, size_t index)
{
    return (struct like_ranks){classes->members + classes->starts[index],
                               classes->starts[index + 1] - classes->starts[index]};
}
