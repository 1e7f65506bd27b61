#include "analyze/diagnose/mpi_heat_map.h"

#include "model/events/events.h"

/* The time of a call holds that of the calls beneath it. */
static bool is_outermost(struct analysis *analysis, const rondo_event *event)
{
    while ((event = event->parent) != NULL)
        if (analysis_admits(analysis, event->call))
            return false;
    return true;
}

static enum deed direction_of(const rondo_function *function)
{
    return function_is(function, CALL_FETCHES) || has_role(function, "receive") ? DEED_READ : DEED_WRITE;
}

static void add_event(const struct census *census, struct heat *row, const rondo_event *event, enum deed direction)
{
    struct load span = {.first = event->start, .last = event->start + event->seconds};
    size_t columns = census->heat_columns, last = part_holding(span.last, census->seconds, columns);
    for (size_t column = part_holding(span.first, census->seconds, columns); column <= last; column++) {
        double share = load_share_in(&span, census->seconds, columns, column);
        row[column].seconds += event->seconds * share;
        row[column].bytes[direction] += (double)event->bytes * share;
    }
}

bool mpi_heat_add(const struct census *census)
{
    struct analysis *analysis = census->analysis;
    if (census->heat_rows == 0 || analysis->filter->layers == 0 || !filter_admits_layer(analysis->filter, "mpi"))
        return false;
    enum deed *directions = ARENA_NEW(&analysis->lasting, enum deed, rondo_function_count(analysis->trace) + 1);
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++)
        directions[i] = direction_of(analysis->facts[i].function);
    bool has_any = false;
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);) {
        size_t row = group_of_rank(rank, analysis->info->ranks, census->heat_rows);
        struct events *events = events_open(analysis, rank, NEEDS_STARTS);
        for (const rondo_event *event; (event = events_next(events)) != NULL;) {
            if (facts_of(analysis, event->call)->layer != LAYER_MPI || !is_outermost(analysis, event))
                continue;
            add_event(census, &census->heat[row * census->heat_columns], event,
                      directions[event->call->function->index]);
            has_any = true;
        }
    }
    return has_any;
}
