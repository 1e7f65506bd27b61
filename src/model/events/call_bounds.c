#include "model/events/call_bounds.h"

#include "base/sort.h"

#include <math.h>

/* The table's times are coarse, so equal ones are common. These margins keep the order in which things happened: a
 * child's calls, its parent's after waiting for it, the parent's before the next child, and that child's. */
static const double AFTER_CHILD = 1e-7, BEFORE_CHILD = 2e-7, WITHIN_PROCESS = 3e-7;

double process_end(const rondo_trace *trace, const rondo_process *process)
{
    return process->has_ended ? process->start + process->seconds
                              : fmax(rondo_trace_info(trace)->seconds, process->start);
}

static int by_position(const void *left, const void *right)
{
    const struct call_bound *a = left, *b = right;
    return compare_numbers((uint64_t)a->position, (uint64_t)b->position);
}

/* So far an item's `latest` holds for the calls before its position. */
static void finish_bounds(struct arena *arena, struct call_bounds *bounds, struct vector *marks)
{
    struct call_bound *items = bounds->items = VECTOR_ITEMS(arena, marks, struct call_bound);
    size_t count = bounds->count = marks->count;
    double latest = bounds->of_process.latest;
    sort_items(arena, items, count, sizeof *items, by_position);
    for (size_t i = 1; i < count; i++)
        items[i].earliest = fmax(items[i].earliest, items[i - 1].earliest);
    for (size_t i = count; i-- > 0;) {
        double before = items[i].latest;
        items[i].latest = latest;
        latest = fmin(latest, before);
    }
}

const struct call_bounds *call_bounds_find(struct arena *arena, const rondo_trace *trace)
{
    size_t count = rondo_process_count(trace);
    struct call_bounds *all = ARENA_NEW(arena, struct call_bounds, count);
    struct vector *marks = ARENA_NEW(arena, struct vector, count);
    for (size_t i = 0; i < count; i++) {
        const rondo_process *process = rondo_process_at(trace, i);
        double end = process->has_ended ? process_end(trace, process) - WITHIN_PROCESS : INFINITY;
        /* Such a process made its calls before it became the untraced program. */
        end = process->is_untraced ? process->start + WITHIN_PROCESS : end;
        all[i].of_process = (struct call_bound){0, process->start + WITHIN_PROCESS, end};
        *VECTOR_PUSH(arena, &marks[i], struct call_bound) =
            (struct call_bound){0, all[i].of_process.earliest, INFINITY};
        if (process->parent == NULL || !rondo_trace_info(trace)->is_process_tree)
            continue;
        struct vector *of_parent = &marks[process->parent->index];
        if (process->previous == NULL && process->started_after >= 0)
            *VECTOR_PUSH(arena, of_parent, struct call_bound) =
                (struct call_bound){process->started_after, process->start, process->start + BEFORE_CHILD};
        if (process->reaped_after >= 0 && process->parent->next == NULL)
            *VECTOR_PUSH(arena, of_parent, struct call_bound) =
                (struct call_bound){process->reaped_after, process_end(trace, process) + AFTER_CHILD, INFINITY};
    }
    for (size_t i = 0; i < count; i++)
        finish_bounds(arena, &all[i], &marks[i]);
    return all;
}
