/* A second cursor that reads ahead to the call that completes a wildcard receive, since only that knows the match. */
#include "format/schema.h"
#include "replay/requests.h"

struct scout {
    rondo_cursor *cursor;
    uint64_t position;
    struct table open;    /* by slot: 1 + the position of the wildcard receive that holds it */
    struct table matches; /* by that position */
};

/* Packs two numbers that are STATUS_AS_POSTED or fit 31 bits, so that the result is never zero. */
static uint64_t pack_match(const int64_t *status)
{
    return (uint64_t)(status[MATCH_SOURCE] + 2) << 32 | (uint32_t)(status[MATCH_TAG] + 2);
}

static void settle(struct replay *replay, int64_t slot, const int64_t *status)
{
    struct scout *scout = replay->scout;
    uint64_t posted = table_get(&replay->arena, &scout->open, (uint64_t)slot);
    if (posted == 0)
        return;
    table_remove(&replay->arena, &scout->open, (uint64_t)slot);
    table_put(&replay->arena, &scout->matches, posted - 1, pack_match(status));
}

static void look_at(struct replay *replay, const rondo_call *call)
{
    static const int64_t UNMATCHED[MATCH_WIDTH] = {STATUS_AS_POSTED, STATUS_AS_POSTED, STATUS_AS_POSTED};
    const rondo_arg *completions = arg_of_kind(call, "completion"), *request = arg_of_kind(call, "request");
    const rondo_arg *source = arg_of_kind(call, "peer"), *tag = arg_of_kind(call, "tag");
    for (int64_t i = 0; completions != NULL && i < completions->value; i++) {
        const int64_t *row = &completions->items[i * COMPLETED_WIDTH];
        settle(replay, row[COMPLETED_SLOT], row + COMPLETED_MATCH);
    }
    if (request == NULL || !has_role(call, "receive") || source == NULL || tag == NULL)
        return;
    settle(replay, request->value, UNMATCHED); /* the slot's last receive was freed */
    if (source->value == CODE_ANY_SOURCE || tag->value == CODE_ANY_TAG)
        table_put(&replay->arena, &replay->scout->open, (uint64_t)request->value, 1 + replay->scout->position);
}

void replay_foresee_match(struct replay *replay, int64_t slot, int *source, int *tag)
{
    if ((*source != MPI_ANY_SOURCE && *tag != MPI_ANY_TAG) || slot < 0)
        return;
    if (replay->scout == NULL) {
        replay->scout = ARENA_NEW(&replay->arena, struct scout, 1);
        replay->scout->cursor = replay_open_cursor(replay);
    }
    struct scout *scout = replay->scout;
    uint64_t match;
    for (const rondo_call *call; (match = table_get(&replay->arena, &scout->matches, replay->position)) == 0;
         scout->position++) {
        if ((call = rondo_cursor_next(scout->cursor)) == NULL)
            return;
        look_at(replay, call);
    }
    table_remove(&replay->arena, &scout->matches, replay->position);
    replay_match((const int64_t[]){(int64_t)(match >> 32) - 2, (int64_t)(uint32_t)match - 2}, source, tag);
}
