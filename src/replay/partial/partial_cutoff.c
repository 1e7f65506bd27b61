#include "replay/partial/partial_cutoff.h"

#include "replay/partial/mpi_dependencies.h"

struct search {
    struct dependencies deps;
    struct rank_plan *plan;
    const struct stream_info *streams; /* of the rank */
    size_t stream_count;
};

/* Returns the count of the calls that a stream provides to other threads, which is UINT64_MAX once it has ended. */
static size_t progress_of(struct search *search, int64_t stream_id)
{
    struct dependency_counts *counts = &search->deps.counts;
    return counts_find(counts,
                       hash_pair(hash_pair(FOR_PROGRESS, (uint64_t)search->deps.replay->rank), (uint64_t)stream_id), 0);
}

static void set_progress(struct search *search, int64_t stream_id, uint64_t provided)
{
    struct count_report *report = &counts_at(&search->deps.counts, progress_of(search, stream_id))->report;
    report->providers = 1;
    report->provided = provided;
}

/* An edge from a stream that is not in the trace has no effect. */
static bool may_follow(struct search *search, struct edge edge)
{
    size_t place = progress_of(search, edge.stream_id);
    return counts_at(&search->deps.counts, place)->report.providers == 0 ||
           counts_need(&search->deps.counts, place, (uint64_t)edge.count);
}

static void walk_thread(struct search *search, int thread, uint64_t *cutoff)
{
    struct replay *replay = search->deps.replay;
    struct events *events = search->deps.events;
    rondo_cursor *cursor = events->cursor;
    const rondo_event *event;
    rondo_cursor_seek_thread(cursor, replay->rank, thread);
    int64_t stream_id = 0;
    uint64_t position = 0, stream_start = 0;
    bool goes_on = true;
    for (; goes_on && (event = events_step(events)) != NULL; position += goes_on) {
        const struct stream_info *stream = order_new_stream(cursor);
        if (stream != NULL && position > 0)
            set_progress(search, stream_id, UINT64_MAX);
        stream_id = stream != NULL ? (int64_t)stream->stream_id : stream_id;
        stream_start = stream != NULL ? position : stream_start;
        goes_on =
            position < *cutoff && (stream == NULL || may_follow(search, (struct edge){0, EDGE_BARRIER, stream_id, 0}));
        for (struct edge edge; goes_on && order_next_edge(cursor, position - stream_start, &edge);)
            goes_on = edge.stream_id == stream_id || may_follow(search, edge);
        goes_on = goes_on && dependencies_admit(&search->deps, event);
    }
    set_progress(search, stream_id, goes_on ? UINT64_MAX : position - stream_start);
    *cutoff = position;
}

/* A barrier edge can be passed up to the last logical clock value of the first stream that does not reach its end. */
static void walk_rank(struct search *search)
{
    const struct stream_info *streams = search->streams;
    uint64_t barrier = UINT64_MAX;
    dependencies_restart(&search->deps);
    set_progress(search, EDGE_BARRIER, 0);
    for (size_t i = 0; i < search->stream_count; i++)
        set_progress(search, (int64_t)streams[i].stream_id, streams[i].is_empty ? UINT64_MAX : 0);
    for (size_t i = 0; i < search->plan->thread_count; i++)
        walk_thread(search, search->plan->threads[i], &search->plan->cutoffs[i]);
    for (size_t i = 0; i < search->stream_count; i++)
        if (counts_at(&search->deps.counts, progress_of(search, (int64_t)streams[i].stream_id))->report.provided !=
            UINT64_MAX)
            barrier = smaller(barrier, larger(streams[i].end_clock, streams[i].stream_id));
    set_progress(search, EDGE_BARRIER, barrier);
}

static bool anywhere(const struct replay *replay, int holds)
{
    int any = 0;
    PMPI_Allreduce(&holds, &any, 1, MPI_INT, MPI_LOR, replay->comm);
    return any;
}

static void lower_cutoffs(struct analysis *analysis, void *data)
{
    struct search *search = data;
    struct replay *replay = search->deps.replay;
    dependencies_open(&search->deps, analysis);
    bool must_stop_earlier = true;
    do {
        if (must_stop_earlier)
            walk_rank(search);
        must_stop_earlier = counts_settle(replay, &search->deps.counts);
    } while (anywhere(replay, must_stop_earlier));
}

void cutoff_find(struct replay *replay, struct rank_plan *plan)
{
    const rondo_info *info = rondo_trace_info(replay->trace);
    if ((!info->is_partial && info->lost_calls == 0) || !anywhere(replay, !plan->finishes))
        return;
    struct search search = {{.replay = replay, .sends_wait = anywhere(replay, plan->mpi_thread_count > 1)},
                            .plan = plan};
    search.streams = replay_list_streams(replay, replay->rank, replay->rank + 1, &search.stream_count);
    plan->cutoffs = ARENA_NEW(replay->arena, uint64_t, plan->thread_count);
    for (size_t i = 0; i < plan->thread_count; i++)
        plan->cutoffs[i] = UINT64_MAX;
    rondo_error error;
    struct analysis analysis = {.trace = replay->trace, .error = &error};
    bool is_found = analysis_try(&analysis, lower_cutoffs, &search);
    analysis_close(&analysis);
    replay->call = NULL;
    if (!is_found)
        replay_fail(replay, "%s: %s", replay->options.trace, error.message);
    plan->not_reached = plan->all_calls;
    for (size_t i = 0; i < plan->thread_count; i++)
        plan->not_reached -= plan->cutoffs[i];
}

/* If one thread completes another's request, and stops before that, the other would wait for the slot for ever. */
void cutoff_check(struct replay *replay, const struct rank_plan *plan)
{
    if (!rondo_trace_info(replay->trace)->is_partial || plan->finishes || plan->mpi_thread_count < 2)
        return;
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;) {
        const struct facts *facts = call_facts(replay, call);
        const rondo_arg *turns = facts->message >= 0 ? NULL : arg_at(call, facts->turns);
        for (int64_t i = 0; turns != NULL && i < turns->value; i++)
            if (turns->items[i] != 0)
                replay_fail(replay,
                            "the trace is partial, and rank %d completes one thread's requests in another, so no "
                            "point can be found at which it is safe to stop",
                            replay->rank);
    }
    replay_close_cursor(replay, cursor);
}
