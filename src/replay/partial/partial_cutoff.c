#include "replay/partial/partial_cutoff.h"

#include "replay/mpi/lookahead.h"
#include "replay/partial/mpi_dependencies.h"

struct search {
    struct demands demands;
    struct plan *plan;
    const struct stream_facts *streams; /* of the rank */
    size_t stream_count;
};

/* A thread gives the others its calls, or everything once it has ended. */
static size_t progress_of(struct search *search, int64_t stream_id)
{
    struct tallies *tallies = &search->demands.tallies;
    return tally_find(tallies, hash_pair(hash_pair(2, (uint64_t)search->demands.replay->rank), (uint64_t)stream_id), 0);
}

static void set_progress(struct search *search, int64_t stream_id, uint64_t given)
{
    struct share *share = &tally_at(&search->demands.tallies, progress_of(search, stream_id))->share;
    share->givers = 1;
    share->given = given;
}

/* An edge to an actor that is not there means nothing. */
static bool may_follow(struct search *search, struct edge edge)
{
    size_t place = progress_of(search, edge.stream_id);
    return tally_at(&search->demands.tallies, place)->share.givers == 0 ||
           tally_need(&search->demands.tallies, place, (uint64_t)edge.count);
}

static void walk_thread(struct search *search, uint64_t *horizon)
{
    struct replay *replay = search->demands.replay;
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    int64_t stream_id = 0;
    uint64_t stream_start = 0;
    bool goes_on = true;
    for (replay->position = 0; goes_on && (replay->call = rondo_cursor_next(cursor)) != NULL;
         replay->position += goes_on) {
        const struct stream_facts *stream = order_new_stream(cursor);
        if (stream != NULL && replay->position > 0)
            set_progress(search, stream_id, UINT64_MAX);
        stream_id = stream != NULL ? (int64_t)stream->stream_id : stream_id;
        stream_start = stream != NULL ? replay->position : stream_start;
        goes_on = replay->position < *horizon &&
                  (stream == NULL || may_follow(search, (struct edge){0, EDGE_BARRIER, stream_id, 0}));
        for (struct edge edge; goes_on && order_next_edge(cursor, replay->position - stream_start, &edge);)
            goes_on = edge.stream_id == stream_id || may_follow(search, edge);
        goes_on = goes_on && demands_admit(&search->demands);
    }
    set_progress(search, stream_id, goes_on ? UINT64_MAX : replay->position - stream_start);
    *horizon = replay->position;
    replay_close_cursor(replay, cursor);
    scout_dismiss(replay);
}

/* A gate is open up to the last epoch of the first stream that does not get to its end. */
static void walk_rank(struct search *search)
{
    struct replay *replay = search->demands.replay;
    const struct stream_facts *streams = search->streams;
    uint64_t gate = UINT64_MAX;
    demands_restart(&search->demands);
    set_progress(search, EDGE_BARRIER, 0);
    for (size_t i = 0; i < search->stream_count; i++)
        set_progress(search, (int64_t)streams[i].stream_id, streams[i].is_empty ? UINT64_MAX : 0);
    for (size_t i = 0; i < search->plan->thread_count; i++) {
        replay->thread = search->plan->threads[i];
        walk_thread(search, &search->plan->horizons[i]);
    }
    replay->thread = ALL_THREADS;
    for (size_t i = 0; i < search->stream_count; i++)
        if (tally_at(&search->demands.tallies, progress_of(search, (int64_t)streams[i].stream_id))->share.given !=
            UINT64_MAX)
            gate = smaller(gate, larger(streams[i].end_clock, streams[i].stream_id));
    set_progress(search, EDGE_BARRIER, gate);
}

static bool anywhere(const struct replay *replay, int holds)
{
    int any = 0;
    PMPI_Allreduce(&holds, &any, 1, MPI_INT, MPI_LOR, replay->comm);
    return any;
}

void horizon_find(struct replay *replay, struct plan *plan)
{
    const rondo_info *info = rondo_trace_info(replay->trace);
    if ((!info->is_partial && info->lost_calls == 0) || !anywhere(replay, !plan->finishes))
        return;
    struct search search = {{.replay = replay, .sends_wait = anywhere(replay, plan->mpi_thread_count > 1)},
                            .plan = plan};
    demands_open(&search.demands);
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    const char *host = rondo_cursor_host(cursor);
    search.demands.host = host == NULL ? 0 : hash_text(host);
    replay_close_cursor(replay, cursor);
    search.streams = replay_list_streams(replay, replay->rank, replay->rank + 1, &search.stream_count);
    plan->horizons = ARENA_NEW(replay->arena, uint64_t, plan->thread_count);
    for (size_t i = 0; i < plan->thread_count; i++)
        plan->horizons[i] = UINT64_MAX;

    bool has_overreached = true;
    do {
        if (has_overreached)
            walk_rank(&search);
        has_overreached = tallies_settle(replay, &search.demands.tallies);
    } while (anywhere(replay, has_overreached));
    plan->beyond = plan->all_calls;
    for (size_t i = 0; i < plan->thread_count; i++)
        plan->beyond -= plan->horizons[i];
}

/* The thread that made such a request would wait for ever for one that has stopped to give its slot back. */
void horizon_check(struct replay *replay, const struct plan *plan)
{
    if (!rondo_trace_info(replay->trace)->is_partial || plan->finishes || plan->mpi_thread_count < 2)
        return;
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;) {
        const rondo_arg *requests = arg_of_kind(call, "request"),
                        *turns = requests == NULL ? NULL : turns_of(call, requests);
        for (int64_t i = 0; turns != NULL && i < turns->value; i++)
            if (turns->items[i] != 0)
                replay_fail(replay,
                            "the trace is partial, and rank %d completes one thread's requests in another, so no "
                            "point can be found at which it is safe to stop",
                            replay->rank);
    }
    replay_close_cursor(replay, cursor);
}
