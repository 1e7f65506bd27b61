#include "convert/filter/trace_parts.h"

#include "base/sort.h"
#include "convert/filter/copy_each_call.h"
#include "model/events/call_bounds.h"
#include "model/stored_form.h"
#include "model/stream_order.h"

#include <math.h>

/* The calls between two cuts. */
struct interval {
    struct call_ranges ranges;
    double to;
    uint64_t most_calls;
    const rondo_process *main;
};

struct cutter {
    struct analysis *analysis;
    const double *cuts;
    size_t cut_count;
    const struct call_bounds *bounds;
    struct interval *intervals;
    /* Of the current stream. */
    uint64_t stream_id, position;
    size_t bound;
    struct interval *interval;
    struct call_range *range;
};

static double bounded_time(struct cutter *cutter, const rondo_call *call, double estimate)
{
    const struct call_bounds *bounds = &cutter->bounds[call->process == NULL ? 0 : call->process->index];
    while (cutter->bound + 1 < bounds->count && (int64_t)cutter->position >= bounds->items[cutter->bound + 1].position)
        cutter->bound++;
    return time_within(call->thread == 0 ? &bounds->items[cutter->bound] : &bounds->of_process, estimate);
}

static void begin_range(struct cutter *cutter, struct interval *interval, const rondo_call *call, double time,
                        double estimate)
{
    struct arena *arena = &cutter->analysis->lasting;
    struct call_ranges *ranges = &interval->ranges;
    if (ranges->ranks.count == 0 || VECTOR_ITEMS(arena, &ranges->ranks, int64_t)[ranges->ranks.count - 1] != call->rank)
        *VECTOR_PUSH(arena, &ranges->ranks, int64_t) = call->rank;
    ranges->start = ranges->by_stream.count == 0 ? time : fmin(ranges->start, time);
    cutter->interval = interval;
    cutter->range = ARENA_NEW(arena, struct call_range, 1);
    *cutter->range = (struct call_range){cutter->position, cutter->position, time, estimate};
    table_put(arena, &ranges->by_stream, call->stream, arena_ref(arena, cutter->range));
    table_put(arena, &ranges->by_stream_id, cutter->stream_id, arena_ref(arena, cutter->range));
}

/* A call stays with the calls beneath it. */
static void sort_calls(struct cutter *cutter, int64_t rank)
{
    rondo_cursor *cursor = cutter->analysis->cursor;
    rondo_cursor_seek(cursor, rank);
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL; cutter->position++) {
        const struct stream_info *stream = order_new_stream(cursor);
        if (stream != NULL) {
            cutter->stream_id = stream->stream_id;
            cutter->position = cutter->bound = 0;
        }
        double estimate = rondo_cursor_start(cursor), time = bounded_time(cutter, call, estimate);
        struct interval *interval =
            &cutter->intervals[FIRST_INDEX_WHERE(i, 0, cutter->cut_count, cutter->cuts[i] > time)];
        if (stream != NULL || cutter->range == NULL || (interval > cutter->interval && call->depth == 0))
            begin_range(cutter, interval, call, time, estimate);
        interval = cutter->interval;
        interval->to = call->depth == 0 ? fmax(interval->to, time) : interval->to;
        if (++cutter->range->end - cutter->range->first > interval->most_calls) {
            interval->most_calls++;
            interval->main = call->process;
        }
    }
}

static struct slice write_part(struct analysis *analysis, const struct interval *interval, struct arena *arena)
{
    struct writer *writer = ARENA_NEW(&analysis->lasting, struct writer, 1);
    struct job job = stored_trace(analysis->trace).job;
    copy_each_call(analysis, NULL, &interval->ranges, writer);
    job.run = job.loading = 0;
    job.ranks = interval->ranges.ranks.count;
    job.length = (uint64_t)((interval->to - interval->ranges.start) * 1e9);
    return writer_keep(writer, &job, arena);
}

void trace_cut(struct analysis *analysis, const double *cuts, size_t cut_count, struct arena *arena,
               struct vector *parts)
{
    struct cutter cutter = {analysis, cuts, cut_count, call_bounds_find(&analysis->lasting, analysis->trace),
                            .intervals = ARENA_NEW(&analysis->lasting, struct interval, cut_count + 1)};
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);)
        sort_calls(&cutter, rank);
    for (struct interval *interval = cutter.intervals; interval <= cutter.intervals + cut_count; interval++) {
        if (interval->ranges.ranks.count == 0)
            continue;
        interval->ranges.seconds = interval->to - interval->ranges.start;
        struct trace_part part = {interval->ranges.start, interval->to, write_part(analysis, interval, arena),
                                  (int64_t)interval->ranges.ranks.count, interval->main};
        *VECTOR_PUSH(arena, parts, struct trace_part) = part;
    }
}
