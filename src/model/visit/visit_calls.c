/* Implements rondo_visit_calls(), as a pass of the visitor. */
#include "base/error.h"
#include "model/visit/round_log.h"
#include "model/visit/visitor.h"
#include "rondo/model.h"

struct public_visitor {
    void (*visit)(const rondo_like_calls *calls, void *context);
    void *context;
};

static void add(const struct like_calls *calls, void *data)
{
    const struct public_visitor *visitor = data;
    rondo_rounds loops[DEEPEST_ROUND];
    rondo_like_calls shown = {.call = calls->call,
                              .rank_count = calls->ranks.count,
                              .loops = loops,
                              .ranks = calls->ranks.ranks,
                              .rank_step = calls->rank_step,
                              .count = calls->count,
                              .seconds = calls->seconds,
                              .start = calls->start,
                              .end = like_calls_end(calls)};
    for (const struct repetition *loop = calls->loops; loop != NULL; loop = loop->inner)
        loops[shown.loop_count++] = (rondo_rounds){loop->rounds, loop->offset_step};
    visitor->visit(&shown, visitor->context);
}

bool rondo_visit_calls(const rondo_trace *trace, const uint32_t *params,
                       void (*visit)(const rondo_like_calls *calls, void *context), void *context, rondo_error *error)
{
    struct pass pass = {{params, .has_starts = true}, .add = add, .context = &(struct public_visitor){visit, context}};
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    struct visit *walk = cursor == NULL ? NULL : visit_open(cursor, (struct visit_options){0});
    bool is_done = walk != NULL && visit_ranks(walk, &pass, NULL, NULL);
    if (!is_done && error != NULL)
        set_error(error, "%s", walk == NULL ? ARENA_NO_MEMORY : rondo_cursor_error(cursor));
    visit_close(walk);
    rondo_cursor_close(cursor);
    return is_done;
}
