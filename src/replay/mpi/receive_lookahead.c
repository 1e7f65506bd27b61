/* One receive may stay open for the whole job while millions come and go, so each thread has two readers. The near one
 * stays within WINDOW calls, and keeps the outcomes of receives that end within that distance. The far one may run to
 * the end, and keeps only the other outcomes. Receives that another thread completed are collected once per rank. */
#include "replay/mpi/receive_lookahead.h"

#include "format/descriptor.h"
#include "replay/call_actions.h"

enum { WINDOW = 1 << 14 };

/* An outcome is this, or a source and tag packed by outcome_of(). It is 0 if the receive had no wildcards. */
static const uint64_t CANCELLED = UINT64_MAX;

/* The state of a request slot at a reader's position. */
struct slot_state {
    bool cancelling;
    uint64_t posted; /* 1 + the position of the call that posted or started it; 0 if it is not open */
};

struct lookahead_reader {
    rondo_cursor *cursor;
    uint64_t position;
    struct vector slots;
    struct table outcomes; /* by position and slot */
};

/* Where a function has its completions and its requests: a parameter, or -1. */
struct places {
    int completions, requests;
    bool is_known;
};

struct lookahead {
    struct lookahead_reader near, far;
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

static struct slot_state *state_of(struct replay *replay, struct lookahead_reader *reader, int64_t slot)
{
    return replay_slot(replay, &reader->slots, slot, sizeof(struct slot_state));
}

static void settle(struct replay *replay, struct lookahead_reader *reader, int64_t slot, uint64_t outcome)
{
    struct slot_state *state = state_of(replay, reader, slot);
    uint64_t posted = state->posted - 1;
    bool is_near = reader->position - posted < WINDOW;
    if (outcome != 0 && state->posted != 0 && posted >= replay->position &&
        is_near == (reader == &replay->lookahead->near))
        table_put(replay->arena, &reader->outcomes, key_of(posted, slot), outcome);
    *state = (struct slot_state){false, 0};
}

static void look_at_request(struct replay *replay, struct lookahead_reader *reader, const rondo_call *call,
                            int64_t slot)
{
    struct slot_state *state = state_of(replay, reader, slot);
    if (role_is(call, "receive") || role_is(call, "exchange") || call_is(replay, call, CALL_STARTS))
        *state = (struct slot_state){false, 1 + reader->position};
    else if (call_is(replay, call, CALL_CANCELS))
        state->cancelling = true;
    else if (call_is(replay, call, CALL_FREES))
        /* The job never learnt the outcome. A program that cancels and frees expects no message. */
        settle(replay, reader, slot, state->cancelling ? CANCELLED : 0);
}

static void look_at(struct replay *replay, struct lookahead_reader *reader, const rondo_call *call)
{
    struct places *places = &replay->lookahead->places[call->function->index];
    if (UNLIKELY(!places->is_known))
        *places = (struct places){param_of_kind(call->function, "completion"), param_of_kind(call->function, "request"),
                                  true};
    const rondo_arg *completions = arg_at(call, places->completions), *requests = arg_at(call, places->requests);
    for (int64_t i = 0; completions != NULL && i < completions->value; i++) {
        const int64_t *row = &completions->items[i * COMPLETED_WIDTH];
        settle(replay, reader, row[COMPLETED_SLOT], outcome_of(row));
    }
    if (requests == NULL || completions != NULL || call->failed)
        return;
    struct slot_list list = slots_of(call, requests);
    for (int64_t i = 0; i < list.count; i++)
        if (list.slots[i] >= 0)
            look_at_request(replay, reader, call, list.slots[i]);
}

/* Returns false if the reader reaches `limit` or the end while the current call's receive is still open. */
static bool search(struct replay *replay, struct lookahead_reader *reader, int64_t slot, uint64_t limit,
                   uint64_t *outcome)
{
    pacer_expect_work(&replay->pacer);
    if (reader->cursor == NULL)
        reader->cursor = replay_open_cursor(replay, NULL);
    while (reader->position <= replay->position || state_of(replay, reader, slot)->posted == 1 + replay->position) {
        const rondo_call *call = reader->position < limit ? rondo_cursor_next(reader->cursor) : NULL;
        if (call == NULL)
            return false;
        look_at(replay, reader, call);
        reader->position++;
    }
    *outcome = table_get(replay->arena, &reader->outcomes, key_of(replay->position, slot));
    table_remove(replay->arena, &reader->outcomes, key_of(replay->position, slot));
    return true;
}

static void note_cross_thread_outcome(struct replay *replay, const rondo_call *call)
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
            table_put(replay->arena, &replay->process->cross_thread_outcomes,
                      key_of((uint64_t)turns->items[at], list.slots[at]), outcome_of(row));
    }
}

static uint64_t outcome_elsewhere(struct replay *replay, int64_t slot, int64_t turn)
{
    struct process *process = replay->process;
    if (!process->has_cross_thread_outcomes) {
        rondo_cursor *cursor = replay_open_cursor(replay, NULL);
        rondo_cursor_seek(cursor, replay->rank);
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;)
            note_cross_thread_outcome(replay, call);
        replay_close_cursor(replay, cursor);
        process->has_cross_thread_outcomes = true;
    }
    return table_get(replay->arena, &process->cross_thread_outcomes, key_of((uint64_t)turn, slot));
}

void lookahead_reset(struct replay *replay)
{
    if (replay->lookahead == NULL)
        return;
    rondo_cursor_close(replay->lookahead->near.cursor);
    rondo_cursor_close(replay->lookahead->far.cursor);
    replay->lookahead = NULL;
}

void lookahead_outcome(struct replay *replay, int64_t slot, int64_t turn, int64_t status[MATCH_WIDTH])
{
    if (replay->lookahead == NULL)
        replay->lookahead = arena_array(
            replay->arena, sizeof(struct lookahead) + rondo_function_count(replay->trace) * sizeof(struct places), 1);
    struct lookahead *lookahead = replay->lookahead;
    uint64_t outcome = replay->concurrent ? outcome_elsewhere(replay, slot, turn) : 0;
    if (outcome == 0 && !search(replay, &lookahead->near, slot, replay->position + WINDOW, &outcome) &&
        !search(replay, &lookahead->far, slot, UINT64_MAX, &outcome))
        outcome = state_of(replay, &lookahead->far, slot)->cancelling ? CANCELLED : 0;
    bool cancelled = outcome == CANCELLED;
    status[MATCH_SOURCE] = cancelled ? STATUS_AS_POSTED : (int64_t)(outcome >> 32) - 1;
    status[MATCH_TAG] = cancelled ? STATUS_AS_POSTED : (int64_t)(uint32_t)outcome - 1;
    status[MATCH_BYTES] = cancelled ? STATUS_CANCELLED : STATUS_AS_POSTED;
}
