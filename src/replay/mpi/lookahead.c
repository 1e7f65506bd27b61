/* One receive may stay open for the whole job while millions come and go. So a near scout stays within a window and
 * keeps the outcomes that fall inside it, and a far one, which may run to the end, keeps only the others. Each thread
 * has its own pair. What one thread completed for another is collected once for the whole rank. */
#include "replay/mpi/lookahead.h"

#include "format/descriptor.h"
#include "replay/call_actions.h"

enum { WINDOW = 1 << 14 };

/* Packed, and zero for a receive that ended as it was posted. */
static const uint64_t CANCELLED = UINT64_MAX;

/* A slot, as far as a scout has read. */
struct watch {
    bool cancelling;
    uint64_t posted; /* 1 + the position of the call that posted or started it; 0 if it is not open */
};

struct scout {
    rondo_cursor *cursor;
    uint64_t position;
    struct vector watches;
    struct table outcomes; /* by position and slot */
};

/* Where a function has its completions and its requests: a parameter, or -1. */
struct places {
    int completions, requests;
    bool is_known;
};

struct scouts {
    struct scout near, far;
    struct places places[]; /* by function */
};

static uint64_t key_of(uint64_t when, int64_t slot)
{
    return hash_pair(when, (uint64_t)slot);
}

/* A source and a tag are STATUS_AS_POSTED or fit 31 bits. */
static uint64_t outcome_of(const int64_t *completion)
{
    const int64_t *match = completion + COMPLETED_MATCH;
    if (match[MATCH_BYTES] == STATUS_CANCELLED)
        return CANCELLED;
    return ((uint64_t)match[MATCH_SOURCE] + 1) << 32 | ((uint32_t)match[MATCH_TAG] + 1);
}

const rondo_arg *turns_of(const rondo_call *call, const rondo_arg *requests)
{
    size_t next = (size_t)(requests - call->args) + 1;
    bool has_turns = next < call->function->param_count && strcmp(call->function->params[next].name, "turns") == 0;
    return has_turns && call->function->params[next].is_array ? requests + 1 : NULL;
}

struct slot_list slots_of(const rondo_call *call, const rondo_arg *requests)
{
    if (call->function->params[requests - call->args].is_array)
        return (struct slot_list){requests->items, requests->value};
    return (struct slot_list){&requests->value, 1};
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
    if (outcome != 0 && watch->posted != 0 && posted >= replay->position && is_near == (scout == &replay->scouts->near))
        table_put(replay->arena, &scout->outcomes, key_of(posted, slot), outcome);
    *watch = (struct watch){false, 0};
}

static void look_at_request(struct replay *replay, struct scout *scout, const rondo_call *call, int64_t slot)
{
    struct watch *watch = watch_of(replay, scout, slot);
    if (role_is(call, "receive") || role_is(call, "exchange") || call_is(replay, call, CALL_STARTS))
        *watch = (struct watch){false, 1 + scout->position};
    else if (call_is(replay, call, CALL_CANCELS))
        watch->cancelling = true;
    else if (call_is(replay, call, CALL_FREES))
        /* The job never learnt the outcome. A program that cancels and frees expects no message. */
        settle(replay, scout, slot, watch->cancelling ? CANCELLED : 0);
}

static void look_at(struct replay *replay, struct scout *scout, const rondo_call *call)
{
    struct places *places = &replay->scouts->places[call->function->index];
    if (UNLIKELY(!places->is_known))
        *places = (struct places){param_of_kind(call->function, "completion"), param_of_kind(call->function, "request"),
                                  true};
    const rondo_arg *completions = arg_at(call, places->completions), *requests = arg_at(call, places->requests);
    for (int64_t i = 0; completions != NULL && i < completions->value; i++) {
        const int64_t *row = &completions->items[i * COMPLETED_WIDTH];
        settle(replay, scout, row[COMPLETED_SLOT], outcome_of(row));
    }
    if (requests == NULL || completions != NULL || call->failed)
        return;
    struct slot_list list = slots_of(call, requests);
    for (int64_t i = 0; i < list.count; i++)
        if (list.slots[i] >= 0)
            look_at_request(replay, scout, call, list.slots[i]);
}

/* False if the scout reaches `limit` or the end while the current call's receive is still open. */
static bool search(struct replay *replay, struct scout *scout, int64_t slot, uint64_t limit, uint64_t *outcome)
{
    pacer_expect_work(&replay->pacer);
    if (scout->cursor == NULL)
        scout->cursor = replay_open_cursor(replay, NULL);
    while (scout->position <= replay->position || watch_of(replay, scout, slot)->posted == 1 + replay->position) {
        const rondo_call *call = scout->position < limit ? rondo_cursor_next(scout->cursor) : NULL;
        if (call == NULL)
            return false;
        look_at(replay, scout, call);
        scout->position++;
    }
    *outcome = table_get(replay->arena, &scout->outcomes, key_of(replay->position, slot));
    table_remove(replay->arena, &scout->outcomes, key_of(replay->position, slot));
    return true;
}

static void note_handed_over(struct replay *replay, const rondo_call *call)
{
    const rondo_arg *completions = arg_of_kind(call, "completion"), *requests = arg_of_kind(call, "request");
    const rondo_arg *turns = completions == NULL || requests == NULL ? NULL : turns_of(call, requests);
    if (turns == NULL || turns->value <= 0)
        return;
    struct slot_list list = slots_of(call, requests);
    /* Rows are nearly always in the list's order, so each search goes on from the last. */
    for (int64_t i = 0, at = 0; i < completions->value && turns->value == list.count; i++) {
        const int64_t *row = &completions->items[i * COMPLETED_WIDTH];
        for (int64_t tries = 0; tries < list.count && list.slots[at] != row[COMPLETED_SLOT]; tries++)
            at = (at + 1) % list.count;
        if (turns->items[at] != 0 && outcome_of(row) != 0)
            table_put(replay->arena, &replay->process->handed_over, key_of((uint64_t)turns->items[at], list.slots[at]),
                      outcome_of(row));
    }
}

static uint64_t outcome_elsewhere(struct replay *replay, int64_t slot, int64_t turn)
{
    struct process *process = replay->process;
    if (!process->knows_handed_over) {
        rondo_cursor *cursor = replay_open_cursor(replay, NULL);
        rondo_cursor_seek(cursor, replay->rank);
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;)
            note_handed_over(replay, call);
        replay_close_cursor(replay, cursor);
        process->knows_handed_over = true;
    }
    return table_get(replay->arena, &process->handed_over, key_of((uint64_t)turn, slot));
}

void scout_dismiss(struct replay *replay)
{
    if (replay->scouts == NULL)
        return;
    rondo_cursor_close(replay->scouts->near.cursor);
    rondo_cursor_close(replay->scouts->far.cursor);
    replay->scouts = NULL;
}

void scout_foresee(struct replay *replay, int64_t slot, int64_t turn, int64_t status[MATCH_WIDTH])
{
    if (replay->scouts == NULL)
        replay->scouts = arena_array(
            replay->arena, sizeof(struct scouts) + rondo_function_count(replay->trace) * sizeof(struct places), 1);
    struct scouts *scouts = replay->scouts;
    uint64_t outcome = replay->concurrent ? outcome_elsewhere(replay, slot, turn) : 0;
    if (outcome == 0 && !search(replay, &scouts->near, slot, replay->position + WINDOW, &outcome) &&
        !search(replay, &scouts->far, slot, UINT64_MAX, &outcome))
        outcome = watch_of(replay, &scouts->far, slot)->cancelling ? CANCELLED : 0;
    bool cancelled = outcome == CANCELLED;
    status[MATCH_SOURCE] = cancelled ? STATUS_AS_POSTED : (int64_t)(outcome >> 32) - 1;
    status[MATCH_TAG] = cancelled ? STATUS_AS_POSTED : (int64_t)(uint32_t)outcome - 1;
    status[MATCH_BYTES] = cancelled ? STATUS_CANCELLED : STATUS_AS_POSTED;
}
