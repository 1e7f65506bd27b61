/* One receive may stay open for the whole job while millions come and go. So a near scout stays within a window and
 * keeps the outcomes that fall inside it, and a far one, which may run to the end, keeps only the others. */
#include "replay/scout.h"

#include "format/schema.h"

enum { WINDOW = 1 << 14 };

/* A slot, as far as a scout has read. */
struct watch {
    bool persistent, wanted, cancelling;
    uint64_t posted; /* 1 + the position of the call that posted or started it; 0 if it is not open */
};

struct scout {
    rondo_cursor *cursor;
    uint64_t position;
    struct vector watches;
    struct table outcomes; /* by position and slot */
};

struct scouts {
    struct scout near, far;
};

static uint64_t key_of(uint64_t position, int64_t slot)
{
    return hash_pair(position, (uint64_t)slot);
}

/* A source and a tag are STATUS_AS_POSTED or fit 31 bits, so the result is never zero. */
static uint64_t pack(int64_t source, int64_t tag, bool cancelled)
{
    return cancelled ? UINT64_MAX : (uint64_t)(source + 2) << 32 | (uint32_t)(tag + 2);
}

static struct watch *watch_of(struct replay *replay, struct scout *scout, int64_t slot)
{
    return replay_slot(replay, &scout->watches, slot, sizeof(struct watch));
}

static void settle(struct replay *replay, struct scout *scout, int64_t slot, uint64_t outcome)
{
    struct watch *watch = watch_of(replay, scout, slot);
    uint64_t posted = watch->posted - 1;
    bool is_near = scout->position - posted < WINDOW;
    if (watch->posted != 0 && posted >= replay->position && is_near == (scout == &replay->scouts->near))
        table_put(replay->arena, &scout->outcomes, key_of(posted, slot), outcome);
    watch->posted = 0;
    watch->cancelling = false;
}

static void look_at_request(struct replay *replay, struct scout *scout, const rondo_call *call, int64_t slot)
{
    const char *name = call->function->name;
    struct watch *watch = watch_of(replay, scout, slot);
    if (has_role(call, "receive") && arg_of_kind(call, "peer") != NULL) {
        int64_t source = arg_of_kind(call, "peer")->value, tag = arg_of_kind(call, "tag")->value;
        watch->wanted =
            source != CODE_PROC_NULL && (source == CODE_ANY_SOURCE || tag == CODE_ANY_TAG || replay->cancels);
        watch->persistent = strstr(name, "_init") != NULL;
        watch->posted = watch->wanted && !watch->persistent ? 1 + scout->position : 0;
    } else if (strncmp(name, "MPI_Start", strlen("MPI_Start")) == 0) {
        watch->posted = watch->wanted ? 1 + scout->position : 0;
    } else if (strcmp(name, "MPI_Cancel") == 0) {
        watch->cancelling = true;
    } else if (strcmp(name, "MPI_Request_free") == 0) {
        /* The job never learnt the outcome. A program that cancels and frees expects no message. */
        settle(replay, scout, slot, pack(STATUS_AS_POSTED, STATUS_AS_POSTED, watch->cancelling));
        watch->wanted = false;
    }
}

static void look_at(struct replay *replay, struct scout *scout, const rondo_call *call)
{
    const rondo_arg *completions = arg_of_kind(call, "completion"), *requests = arg_of_kind(call, "request");
    if (requests == NULL || call->failed)
        return;
    for (int64_t i = 0; completions != NULL && i < completions->value; i++) {
        const int64_t *row = &completions->items[i * COMPLETED_WIDTH], *match = row + COMPLETED_MATCH;
        settle(replay, scout, row[COMPLETED_SLOT],
               pack(match[MATCH_SOURCE], match[MATCH_TAG], match[MATCH_BYTES] == STATUS_CANCELLED));
    }
    bool is_list = call->function->params[requests - call->args].is_array;
    for (int64_t i = 0; completions == NULL && i < (is_list ? requests->value : 1); i++)
        if ((is_list ? requests->items[i] : requests->value) >= 0)
            look_at_request(replay, scout, call, is_list ? requests->items[i] : requests->value);
}

/* Zero if the scout reaches `limit` or the end first. */
static uint64_t search(struct replay *replay, struct scout *scout, int64_t slot, uint64_t limit)
{
    if (scout->cursor == NULL)
        scout->cursor = replay_open_cursor(replay, NULL);
    uint64_t key = key_of(replay->position, slot), outcome;
    for (const rondo_call *call; (outcome = table_get(replay->arena, &scout->outcomes, key)) == 0; scout->position++) {
        if (scout->position >= limit || (call = rondo_cursor_next(scout->cursor)) == NULL)
            return 0;
        look_at(replay, scout, call);
    }
    table_remove(replay->arena, &scout->outcomes, key);
    return outcome;
}

void scout_foresee(struct replay *replay, int64_t slot, int64_t status[MATCH_WIDTH])
{
    if (replay->scouts == NULL)
        replay->scouts = ARENA_NEW(replay->arena, struct scouts, 1);
    uint64_t outcome = search(replay, &replay->scouts->near, slot, replay->position + WINDOW);
    if (outcome == 0)
        outcome = search(replay, &replay->scouts->far, slot, UINT64_MAX);
    bool cancelled = outcome == 0 || outcome == UINT64_MAX;
    status[MATCH_SOURCE] = cancelled ? STATUS_AS_POSTED : (int64_t)(outcome >> 32) - 2;
    status[MATCH_TAG] = cancelled ? STATUS_AS_POSTED : (int64_t)(uint32_t)outcome - 2;
    status[MATCH_BYTES] = cancelled && (outcome != 0 || watch_of(replay, &replay->scouts->far, slot)->cancelling)
                              ? STATUS_CANCELLED
                              : STATUS_AS_POSTED;
}
