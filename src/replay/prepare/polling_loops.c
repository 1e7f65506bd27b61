#include "replay/prepare/polling_loops.h"

#include "model/polls.h"
#include "model/replay_delays.h"

/* The polls of one token, which is one function at one call site. */
struct poll_site {
    uint64_t empty, found;
    uint64_t exits;        /* calls after which the loop was left */
    uint64_t found_before; /* successes of the other polls in the loop that lead to this one */
    double gap;
};

struct search {
    rondo_cursor *cursor;
    struct poll_site *sites; /* by token */
    uint32_t other;          /* the label of calls that are not candidates; a candidate's label is 1 + its token */
};

static void count_answers(const rondo_batch *batch, void *context)
{
    struct search *search = context;
    struct poll_site *site = &search->sites[batch->call->token];
    if (batch->call->depth > 0)
        return;
    *(poll_found_nothing(batch->call, poll_answer_param(batch->call->function)) ? &site->empty : &site->found) +=
        batch->count;
    site->gap = delays_usual_gap(search->cursor, batch->call->token);
}

static bool is_candidate(const struct poll_site *site)
{
    static const double LONGEST_IDLE_GAP = 2e-6;
    enum { FEWEST_POLLS = 64, FEWEST_FOR_EACH_FOUND = 4 };
    return site->empty >= FEWEST_POLLS && site->empty >= FEWEST_FOR_EACH_FOUND * site->found &&
           site->gap < LONGEST_IDLE_GAP;
}

static void count_exits(uint32_t from, uint32_t to, uint64_t count, void *context)
{
    enum { MOST_IN_TURN = 32 };
    struct search *search = context;
    if (from == 0 || from == search->other || from == to)
        return;
    /* A loop that waits for several things asks about them in turn. */
    if (to == 0 || to == search->other || count * MOST_IN_TURN < search->sites[from - 1].empty)
        search->sites[from - 1].exits += count;
    else if (search->sites[from - 1].found > search->sites[to - 1].found_before)
        search->sites[to - 1].found_before = search->sites[from - 1].found;
}

/* Returns the `alike` argument for rondo_cursor_batches() that groups polls by answer, or NULL if there are no
 * polls. */
static const uint32_t *answers_by_function(struct replay *replay)
{
    size_t count = rondo_function_count(replay->trace);
    uint32_t *alike = ARENA_NEW(&replay->call_arena, uint32_t, count);
    bool has_polls = false;
    for (size_t i = 0; i < count; i++) {
        const rondo_function *function = rondo_function_at(replay->trace, i);
        int answer = poll_answer_param(function);
        /* With several threads, replay cannot wait for a probe's message, since another thread may take it. */
        bool counts = answer >= 0 && !(replay->concurrent && strcmp(function->role, "probe") == 0);
        alike[i] = counts ? 1U << answer : RONDO_LEAVE_OUT;
        has_polls |= counts;
    }
    return has_polls ? alike : NULL;
}

const bool *polling_find_waits(struct replay *replay)
{
    const uint32_t *alike = answers_by_function(replay);
    if (alike == NULL)
        return NULL;
    size_t count = rondo_index_count(replay->trace), candidates = 0;
    struct search search = {replay_open_cursor(replay, NULL), ARENA_NEW(&replay->call_arena, struct poll_site, count),
                            (uint32_t)count + 1};
    uint32_t *labels = ARENA_NEW(&replay->call_arena, uint32_t, count);
    rondo_cursor_batches(search.cursor, replay->rank, alike, count_answers, &search);
    for (size_t token = 0; token < count; token++) {
        labels[token] = is_candidate(&search.sites[token]) ? (uint32_t)token + 1 : search.other;
        candidates += labels[token] != search.other;
    }
    if (candidates > 0)
        rondo_cursor_successions(search.cursor, replay->rank, labels, count_exits, &search);
    replay_close_cursor(replay, search.cursor);
    bool *waits = candidates == 0 ? NULL : ARENA_NEW(replay->arena, bool, count);
    for (size_t token = 0; waits != NULL && token < count; token++) {
        const struct poll_site *site = &search.sites[token];
        uint64_t found = site->found + site->found_before;
        waits[token] = labels[token] != search.other && found > 0 && site->exits <= found + found / 16;
    }
    return waits;
}
