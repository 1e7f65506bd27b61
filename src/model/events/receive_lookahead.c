/* One receive may stay open for the whole job while millions come and go, so there are two readers. The near one stays
 * within WINDOW calls, and keeps the outcomes of receives that end within that distance. The far one may run to the
 * end, and keeps only the other outcomes. */
#include "model/events/receive_lookahead.h"

#include "format/reader_limits.h"

enum { WINDOW = 1 << 14 };

static const uint64_t CANCELLED = UINT64_MAX, IN_DOUBT = UINT64_MAX - 1;

/* A source and a tag are STATUS_AS_POSTED or fit 31 bits. */
uint64_t outcome_pack(const int64_t *completion)
{
    const int64_t *status = completion + COMPLETION_STATUS;
    if (status[STATUS_BYTES] == STATUS_CANCELLED)
        return CANCELLED;
    return ((uint64_t)status[STATUS_SOURCE] + 1) << 32 | ((uint32_t)status[STATUS_TAG] + 1);
}

struct receive_outcome outcome_unpack(uint64_t packed)
{
    if (packed == CANCELLED || packed == IN_DOUBT)
        return (struct receive_outcome){packed == CANCELLED ? FATE_CANCELLED : FATE_IN_DOUBT, STATUS_AS_POSTED,
                                        STATUS_AS_POSTED};
    return (struct receive_outcome){FATE_DELIVERED, (int64_t)(packed >> 32) - 1, (int64_t)(uint32_t)packed - 1};
}

/* One reader's search for the request that was posted at `position`. */
struct search {
    struct lookahead *lookahead;
    struct lookahead_reader *reader;
    uint64_t position;
};

static uint64_t state_of(const struct search *search, int64_t slot)
{
    return table_get(search->lookahead->arena, &search->reader->open, (uint64_t)slot);
}

static void settle(const struct search *search, int64_t slot, uint64_t outcome)
{
    struct lookahead_reader *reader = search->reader;
    uint64_t state = state_of(search, slot), posted = state / 2 - 1;
    if (state == 0)
        return;
    bool is_near = reader->position - posted < WINDOW;
    if (outcome != 0 && posted >= search->position && is_near == (reader == &search->lookahead->near))
        table_put(search->lookahead->arena, &reader->outcomes, hash_pair(posted, (uint64_t)slot), outcome);
    table_remove(search->lookahead->arena, &reader->open, (uint64_t)slot);
}

static void look_at_request(const struct search *search, const struct facts *facts, int64_t slot)
{
    struct lookahead_reader *reader = search->reader;
    bool is_followed = facts->dest < 0 || facts->source >= 0 || search->lookahead->follows_sends;
    if (facts->traffic == TRAFFIC_START || (facts->traffic == TRAFFIC_TRANSFER && is_followed))
        table_put(search->lookahead->arena, &reader->open, (uint64_t)slot, 2 * (1 + reader->position));
    else if ((facts->flags & CALL_CANCELS) && state_of(search, slot) != 0)
        table_replace(search->lookahead->arena, &reader->open, (uint64_t)slot, state_of(search, slot) | 1);
    else if (facts->flags & CALL_FREES)
        settle(search, slot, state_of(search, slot) & 1 ? IN_DOUBT : 0);
}

static void look_at(const struct search *search, const rondo_call *call)
{
    const struct facts *facts = &search->lookahead->facts[call->function->index];
    for (size_t i = 0; i < length_of(call, facts->completions); i++) {
        const int64_t *row = &call->args[facts->completions].items[i * COMPLETION_ITEMS];
        /* If another thread had the request in between, this completes a later start. */
        uint64_t outcome = outcome_pack(row);
        settle(search, row[COMPLETION_SLOT],
               outcome == 0 || turn_of(facts, call, row[COMPLETION_SLOT], i) != 0 ? 0 : outcome);
    }
    if (facts->completions >= 0 || call->failed)
        return;
    struct slot_list list = slots_of(facts, call);
    for (size_t i = 0; i < list.count; i++)
        if (list.slots[i] >= 0)
            look_at_request(search, facts, list.slots[i]);
}

/* Returns false if the reader reaches `limit` or the end while the request is still open. */
static bool find(const struct search *search, int64_t slot, uint64_t limit, uint64_t *outcome)
{
    struct lookahead *lookahead = search->lookahead;
    struct lookahead_reader *reader = search->reader;
    if (reader->cursor == NULL)
        reader->cursor = lookahead->open_cursor(lookahead->context, reader == &lookahead->far);
    while (reader->position <= search->position || state_of(search, slot) / 2 == 1 + search->position) {
        const rondo_call *call = reader->position < limit ? rondo_cursor_next(reader->cursor) : NULL;
        if (call == NULL)
            return false;
        look_at(search, call);
        reader->position++;
        limit_check(lookahead->arena, reader->open.count, MOST_HANDLE_SLOTS, "request slots in one rank");
        limit_check(lookahead->arena, reader->outcomes.count, MOST_ITEMS, "long receives inside another");
    }
    uint64_t key = hash_pair(search->position, (uint64_t)slot);
    *outcome = table_get(lookahead->arena, &reader->outcomes, key);
    table_remove(lookahead->arena, &reader->outcomes, key);
    return true;
}

struct receive_outcome lookahead_outcome(struct lookahead *lookahead, uint64_t position, int64_t slot)
{
    struct search near = {lookahead, &lookahead->near, position}, far = {lookahead, &lookahead->far, position};
    uint64_t outcome = 0;
    if (!find(&near, slot, position + WINDOW, &outcome) && !find(&far, slot, UINT64_MAX, &outcome))
        outcome = state_of(&far, slot) & 1 ? IN_DOUBT : 0;
    return outcome_unpack(outcome);
}

static void restart(struct arena *arena, struct lookahead_reader *reader)
{
    if (reader->cursor == NULL)
        return;
    table_clear(arena, &reader->open);
    table_clear(arena, &reader->outcomes);
    reader->cursor = NULL;
    reader->position = 0;
}

void lookahead_restart(struct lookahead *lookahead)
{
    restart(lookahead->arena, &lookahead->near);
    restart(lookahead->arena, &lookahead->far);
}
