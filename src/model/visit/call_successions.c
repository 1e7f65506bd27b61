/* Implements rondo_cursor_successions(), as a pass of the visitor. */
#include "format/reader/cursor.h"
#include "model/visit/visitor.h"

#include <stdlib.h>

enum { NOTE_FROM, NOTE_ENDED };

struct follower {
    const uint32_t *labels;
    void (*visit)(uint32_t from, uint32_t to, uint64_t count, void *context);
    void *context;
    int thread;
    uint32_t latest;
};

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    (void)visit;
    struct follower *follower = data;
    uint32_t label = follower->labels[calls->call->token];
    if (label == 0)
        return false;
    calls->notes[calls->call->thread == follower->thread ? NOTE_FROM : NOTE_ENDED] = follower->latest;
    follower->thread = calls->call->thread;
    follower->latest = label;
    return true;
}

static void add(const struct like_calls *calls, void *data)
{
    const struct follower *follower = data;
    if (calls->notes[NOTE_ENDED] != 0)
        follower->visit((uint32_t)calls->notes[NOTE_ENDED], 0, 1, follower->context);
    follower->visit((uint32_t)calls->notes[NOTE_FROM], follower->labels[calls->call->token], calls->count,
                    follower->context);
}

bool rondo_cursor_successions(rondo_cursor *cursor, int64_t rank, const uint32_t *labels,
                              void (*visit)(uint32_t from, uint32_t to, uint64_t count, void *context), void *context)
{
    struct follower follower = {labels, visit, context, 0, 0};
    uint32_t *params = calloc(cursor->view.trace->function_count + 1, sizeof *params);
    struct visit *walk = params == NULL ? NULL : visit_open(cursor, (struct visit_options){0});
    struct pass pass = {.needs.params = params, .follow = follow, .add = add, .context = &follower};
    bool is_done = walk != NULL && visit_rank(walk, &pass, rank);
    if (walk == NULL)
        cursor->view.arena.error = ARENA_NO_MEMORY;
    if (is_done && follower.latest != 0)
        visit(follower.latest, 0, 1, context);
    visit_close(walk);
    free(params);
    return is_done;
}
