/* Follows waits backward: to the ranks that caused them, and along the critical path. */
#include "analyze/times/wait_states.h"
#include "base/sort.h"

#include <math.h>

struct ordered_wait {
    double until;
    uint32_t call;
};

struct tracker {
    struct analysis *analysis;
    struct wait_states *states;
    const struct job_survey *survey;
    struct table pairs;    /* by two ranks: 1 + the index of the latest wait of one for the other */
    double *collective_at; /* by rank: when it last met all others */
    struct table caused;   /* 1 + a place in states->caused */
};

static int earlier_first(const void *left, const void *right)
{
    const struct ordered_wait *a = left, *b = right;
    return compare_descending(b->until, a->until);
}

/* Returns the index of the thread's first call, up to `last`, whose waiting ends after a time. */
static size_t first_after(const struct matched_call *calls, uint32_t last, double time)
{
    return FIRST_INDEX_WHERE(i, calls[last].thread_start, last, fmax(calls[i].enter, calls[i].until) > time);
}

/* Returns how long a call's thread waited from a time until that call. */
static double waited_since(const struct matched_call *calls, uint32_t call, double time)
{
    const struct matched_call *first = &calls[first_after(calls, call, time)];
    return calls[call].waited_before - first->waited_before -
           fmin(waiting_of(first), fmax(0, time - first->enter)) * (first != &calls[call]);
}

/* Returns when the two ranks of a wait were last in step, and notes that they now are again. */
static double meet(struct tracker *tracker, uint32_t index)
{
    struct arena *arena = &tracker->analysis->arena;
    const struct matched_call *calls = tracker->states->calls, *call = &calls[index];
    uint32_t own = call->rank, other = calls[call->late].rank;
    uint64_t pair = smaller(own, other) << 32 | larger(own, other), latest = table_get(arena, &tracker->pairs, pair);
    double since = fmin(tracker->collective_at[own], tracker->collective_at[other]);
    since = latest == 0 ? since : fmax(since, calls[latest - 1].until);
    if (tracker->survey->tokens[call->token].ends_phase)
        tracker->collective_at[own] = tracker->collective_at[other] = call->until;
    else if (latest == 0)
        table_put(arena, &tracker->pairs, pair, 1 + (uint64_t)index);
    else
        table_replace(arena, &tracker->pairs, pair, 1 + (uint64_t)index);
    return fmin(since, call->enter);
}

static void charge(struct tracker *tracker, uint32_t token, const struct matched_call *cause, double seconds)
{
    struct arena *lasting = &tracker->analysis->lasting, *scratch = &tracker->analysis->arena;
    struct vector *caused = &tracker->states->caused;
    uint64_t key = hash_pair((uint64_t)token << 32 | cause->rank, cause->phase);
    if (!(seconds > 0))
        return;
    if (table_get(scratch, &tracker->caused, key) == 0) {
        *VECTOR_PUSH(lasting, caused, struct caused_waiting) =
            (struct caused_waiting){token, cause->rank, cause->phase, 0};
        table_put(scratch, &tracker->caused, key, caused->count);
    }
    VECTOR_ITEMS(lasting, caused, struct caused_waiting)
    [table_get(scratch, &tracker->caused, key) - 1].seconds += seconds;
}

/* Since the two ranks were last in step, the late one has either worked longer than the waiting one, or waited itself.
 * It is the cause of the first part. The rest goes to the cause of its own waits, for which the median one stands. */
static void find_root(struct tracker *tracker, uint32_t index)
{
    struct matched_call *calls = tracker->states->calls, *call = &calls[index];
    const struct matched_call *late = &calls[call->late];
    double since = meet(tracker, index), waiting = waiting_of(call), passed = waited_since(calls, call->late, since);
    double direct = fmax(0, fmin(waiting, waiting - passed + waited_since(calls, index, since)));
    size_t median = FIRST_INDEX_WHERE(i, first_after(calls, call->late, since), call->late,
                                      calls[i + 1].waited_before >= late->waited_before - passed / 2);
    uint32_t behind =
        median < call->late && passed > 0 && calls[median].root != UINT32_MAX ? calls[median].root : call->late;
    call->root = 2 * direct >= waiting ? call->late : behind;
    charge(tracker, call->token, late, direct);
    charge(tracker, call->token, &calls[behind], waiting - direct);
}

void root_causes_find(struct analysis *analysis, struct wait_states *states, const struct job_survey *survey)
{
    struct arena *arena = &analysis->arena;
    struct matched_call *calls = states->calls;
    struct vector waits = {0};
    arena_reset(arena);
    for (uint32_t i = 0; i < states->count; i++) {
        calls[i].root = UINT32_MAX;
        calls[i].waited_before =
            i == calls[i].thread_start ? 0 : calls[i - 1].waited_before + waiting_of(&calls[i - 1]);
        if (waiting_of(&calls[i]) > 0)
            *VECTOR_PUSH(arena, &waits, struct ordered_wait) = (struct ordered_wait){calls[i].until, i};
    }
    struct tracker tracker = {analysis, states, survey,
                              .collective_at = ARENA_NEW(arena, double, (size_t)analysis->info->ranks)};
    struct ordered_wait *ordered = VECTOR_ITEMS(arena, &waits, struct ordered_wait);
    sort_items(arena, ordered, waits.count, sizeof *ordered, earlier_first);
    for (size_t i = 0; i < waits.count; i++)
        find_root(&tracker, ordered[i].call);
    arena_release(arena);
}

static int by_rank_and_time(const void *left, const void *right)
{
    const struct path_segment *a = left, *b = right;
    return a->rank != b->rank ? compare_numbers(a->rank, b->rank) : compare_descending(b->from, a->from);
}

void critical_path_find(struct analysis *analysis, struct wait_states *states, const struct job_survey *survey)
{
    struct arena *arena = &analysis->lasting;
    const struct matched_call *calls = states->calls;
    uint32_t at = 0;
    for (uint32_t i = 0; i < states->count; i++)
        at = calls[i].enter > calls[at].enter ? i : at;
    /* The time falls with each crossing, so the walk ends even if the clocks disagree. */
    double to = survey->tokens[calls[at].token].kind->wait == WAIT_FINALIZE ? analysis->info->seconds : calls[at].exit;
    for (bool goes_on = true; goes_on;) {
        const struct matched_call *call = &calls[at];
        bool crosses = waiting_of(call) > 0 && call->until < to;
        goes_on = crosses || at > call->thread_start;
        if (crosses || !goes_on)
            *VECTOR_PUSH(arena, &states->path, struct path_segment) =
                (struct path_segment){call->rank, crosses ? call->until : 0, to};
        to = crosses ? call->until : to;
        at = crosses ? call->late : at - 1;
    }
    sort_items(&analysis->arena, VECTOR_ITEMS(arena, &states->path, struct path_segment), states->path.count,
               sizeof(struct path_segment), by_rank_and_time);
}
