#include "analyze/diagnose/mpi_heat_map.h"

/* Only outermost calls are added, since a call's time includes that of the calls beneath it. */
static bool is_outermost(struct analysis *analysis, const rondo_event *event)
{
    while ((event = event->parent) != NULL)
        if (analysis_admits(analysis, event->call))
            return false;
    return true;
}

static enum io_op direction_of(const struct facts *facts)
{
    return (facts->flags & CALL_FETCHES) || has_role(facts->function, "receive") ? OP_READ : OP_WRITE;
}

bool mpi_heat_add(const struct io_profile *profile)
{
    struct analysis *analysis = profile->analysis;
    if (profile->heat_rows == 0 || analysis->filter->layers == 0 || !filter_admits_layer(analysis->filter, "mpi"))
        return false;
    enum io_op *directions = ARENA_NEW(&analysis->lasting, enum io_op, rondo_function_count(analysis->trace) + 1);
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++)
        directions[i] = direction_of(&analysis->facts[i]);
    bool has_any = false;
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);) {
        struct events *events = events_open(analysis, rank, NEEDS_STARTS);
        for (const rondo_event *event; (event = events_next(events)) != NULL;) {
            if (facts_of(analysis, event->call)->layer != LAYER_MPI || !is_outermost(analysis, event))
                continue;
            struct io_sums sums = {
                .seconds = event->seconds, .first = event->start, .last = event->start + event->seconds};
            sums.bytes[directions[event->call->function->index]] = (double)event->bytes;
            heat_map_add(profile, rank, &sums);
            has_any = true;
        }
    }
    return has_any;
}
