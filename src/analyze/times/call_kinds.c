#include "analyze/times/call_kinds.h"

#include "model/polls.h"

#include <fnmatch.h>

bool has_name(const rondo_function *function, const char *pattern)
{
    return fnmatch(pattern, function->name, FNM_EXTMATCH) == 0;
}

static enum wait_kind wait_of(const struct facts *facts, int answer)
{
    const rondo_function *function = facts->function;
    if (!layer_is_mpi(facts->layer))
        return has_role(function, "lock") ? WAIT_LOCK : WAIT_NEVER;
    if (has_role(function, "finish") || has_name(function, "MPI_Session_finalize"))
        return WAIT_FINALIZE;
    if (answer >= 0)
        return WAIT_POLL;
    if ((facts->flags & CALL_FLUSHES) && facts->request < 0)
        return WAIT_SEND;
    if (facts->layer == LAYER_MPI && has_role(function, "wait"))
        return WAIT_COMPLETION;
    if (facts->request >= 0 || facts->requests >= 0 || function->is_unfinished)
        return WAIT_NEVER;
    if (facts->is_collective)
        return facts->layer == LAYER_MPI ? WAIT_COLLECTIVE : WAIT_COLLECTIVE_IO;
    if (has_role(function, "epoch") || has_name(function, "MPI_Win_flush*"))
        return WAIT_ONE_SIDED;
    if (has_role(function, "receive,probe"))
        return WAIT_RECEIVE;
    return has_role(function, "send") ? WAIT_SEND : has_role(function, "exchange") ? WAIT_EXCHANGE : WAIT_NEVER;
}

static int lock_param_of(const rondo_function *function)
{
    static const char *const NAMES[] = {"type", "operation", "command"};
    int param = -1;
    for (size_t i = 0; i < COUNT_OF(NAMES) && param < 0 && has_role(function, "lock"); i++)
        param = number_named(function, NAMES[i]);
    return param;
}

const struct call_kind *call_kinds_gather(struct analysis *analysis)
{
    size_t count = rondo_function_count(analysis->trace);
    struct call_kind *kinds = ARENA_NEW(&analysis->lasting, struct call_kind, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct facts *facts = &analysis->facts[i];
        const rondo_function *function = facts->function;
        int answer = facts->layer == LAYER_MPI ? poll_answer_param(function) : -1;
        enum wait_kind wait = wait_of(facts, answer);
        kinds[i] = (struct call_kind){
            wait,
            facts->layer == LAYER_MPI && (has_role(function, "start") || has_name(function, "MPI_Session_init")),
            wait == WAIT_COLLECTIVE &&
                has_name(function, "MPI_@(Barrier|Allreduce|Allgather?(v)|Alltoall|Reduce_scatter*|Win_fence)?(_c)"),
            layer_is_mpi(facts->layer) && facts->request >= 0 &&
                has_role(function, "send,receive,exchange,collective,rma,read,write"),
            answer,
            lock_param_of(function)};
    }
    return kinds;
}

struct visit_needs call_kinds_needs(struct analysis *analysis, const struct call_kind *kinds)
{
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *params = ARENA_NEW(&analysis->lasting, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct facts *facts = &analysis->facts[i];
        params[i] = param_bit(kinds[i].answer) | param_bit(kinds[i].lock) |
                    (kinds[i].synchronizes ? param_bit(facts->comm) : 0) |
                    (facts->traffic == TRAFFIC_PREPARE ? param_bit(facts->shortfall) : 0) |
                    (analysis->filter->has_pattern ? param_bit(facts->file) : 0);
    }
    return (struct visit_needs){params, .has_starts = true, .files = FILES_OF_ANY, .counts_tracer_time = true};
}

void posted_follow(struct posted *posted, struct visit *visit, const struct facts *facts, const struct call_kind *kind,
                   const rondo_call *call)
{
    posted->was_awaited |= kind->wait == WAIT_COMPLETION || kind->wait == WAIT_POLL;
    if (!kind->posts)
        return;
    int64_t bytes = facts->traffic == TRAFFIC_PREPARE ? value_or(call, facts->shortfall, 0) : call->bytes;
    visit_watch(visit, &posted->logged, &posted->bytes, 1);
    posted->bytes = wrapping_add(posted->was_awaited ? 0 : posted->bytes, bytes > 0 ? bytes : 0);
    posted->is_io = facts->layer == LAYER_MPIIO || (posted->is_io && !posted->was_awaited);
    posted->was_awaited = false;
}

bool holds_lock_after(const struct call_kind *kind, const rondo_call *call, bool held_before)
{
    enum { FLOCK_UNLOCKS = 1 << 3 }; /* the place of LOCK_UN in FLOCK_FLAGS */
    if (kind->lock < 0 || call->failed)
        return held_before;
    const rondo_param *param = &call->function->params[kind->lock];
    int64_t value = call->args[kind->lock].value;
    if (strcmp(param->kind, "flockflags") == 0)
        return (value & FLOCK_UNLOCKS) == 0;
    const char *name = rondo_constant_name(param, value);
    return name == NULL || is_among(name, "F_TEST") ? held_before : !is_among(name, "F_UNLCK,F_ULOCK");
}

struct thread_search {
    const struct call_kind *kinds;
    int found;
};

static void note_start(const rondo_total *total, void *data)
{
    struct thread_search *search = data;
    if (search->found < 0 && search->kinds[total->function->index].starts_mpi)
        search->found = total->thread;
}

int main_thread_of(struct analysis *analysis, const struct call_kind *kinds, int64_t rank)
{
    struct thread_search search = {kinds, -1};
    if (rondo_cursor_seek(analysis->cursor, rank) && rondo_cursor_thread_count(analysis->cursor) > 1)
        rondo_cursor_totals(analysis->cursor, rank, note_start, &search);
    analysis_check_cursor(analysis, analysis->cursor);
    return search.found < 0 ? 0 : search.found;
}
