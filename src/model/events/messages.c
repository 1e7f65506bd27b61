#include "model/events/messages.h"

#include "format/constants.h"
#include "format/descriptor.h"

enum { STATUS_SOURCE, STATUS_TAG, STATUS_BYTES, COMPLETION_ITEMS = 4 };

/* The sending or receiving half of a transfer. Its rank is CODE_PROC_NULL if the transfer has no such half. */
struct half {
    int64_t rank, tag, bytes;
};

/* The transfer behind a request or a matched message. */
struct posting {
    const struct comm *comm;
    struct half out, in;
};

static const struct half NO_HALF = {CODE_PROC_NULL, -1, 0};

static struct posting *posting_at(const struct messages *messages, int64_t slot)
{
    ref known = slot < 0 ? 0 : (ref)table_get(messages->arena, &messages->postings, (uint64_t)slot);
    return known == 0 ? NULL : arena_at(messages->arena, known);
}

static void keep(struct messages *messages, int64_t slot, const struct posting *posting)
{
    struct posting *kept = posting_at(messages, slot);
    if (kept != NULL)
        *kept = *posting;
    else if (slot >= 0)
        table_put(messages->arena, &messages->postings, (uint64_t)slot,
                  arena_ref(messages->arena, arena_copy(messages->arena, posting, sizeof *posting)));
}

static void add(struct messages *messages, struct vector *list, rondo_step step, const struct comm *comm,
                struct half half, int64_t request)
{
    if (half.rank != CODE_PROC_NULL)
        *VECTOR_PUSH(messages->arena, list, struct message) = (struct message){
            {NULL, step, comm_member(comm, half.rank), half.tag < 0 ? -1 : half.tag, half.bytes, request},
            comm,
            half.rank};
}

static const rondo_message *linked(const struct messages *messages, const struct vector *list)
{
    struct message *items = VECTOR_ITEMS(messages->arena, list, struct message);
    for (size_t i = 1; i < list->count; i++)
        items[i - 1].public.next = &items[i].public;
    return list->count == 0 ? NULL : &items->public;
}

static struct half as_matched(struct half half, const int64_t *status)
{
    if (status == NULL || half.rank == CODE_PROC_NULL)
        return half;
    return (struct half){status[STATUS_SOURCE] < 0 ? half.rank : status[STATUS_SOURCE],
                         status[STATUS_TAG] < 0 ? half.tag : status[STATUS_TAG],
                         status[STATUS_BYTES] < 0 ? half.bytes : status[STATUS_BYTES]};
}

/* Returns whether the request came from another thread. What is stored for its slot is then unreliable: that thread may
 * not have been read yet, or may have reused the slot since. */
static bool is_from_other_thread(const struct facts *facts, const rondo_call *call, int64_t slot)
{
    for (size_t i = 0; i < length_of(call, facts->turns); i++)
        if (call->args[facts->turns].items[i] != 0 &&
            (i >= length_of(call, facts->requests) || call->args[facts->requests].items[i] == slot))
            return true;
    return false;
}

static struct posting posting_of(const struct messages *messages, const struct facts *facts, const rondo_call *call,
                                 int64_t bytes)
{
    struct posting posting = {comms_find(messages->comms, facts, call), NO_HALF, NO_HALF};
    if (facts->dest >= 0)
        posting.out = (struct half){call->args[facts->dest].value, value_or(call, facts->send_tag, -1), bytes};
    if (facts->receive_type >= 0) {
        int64_t size = types_size(messages->types, call->args[facts->receive_type].value);
        bytes = size < 0 ? -1 : wrapping_mul(size, (uint64_t)value_or(call, facts->receive_count, 0));
    }
    if (facts->source >= 0)
        posting.in = (struct half){call->args[facts->source].value, value_or(call, facts->receive_tag, -1), bytes};
    if (facts->status >= 0)
        posting.in = as_matched(posting.in, call->args[facts->status].items);
    return posting;
}

static void post(struct messages *messages, const struct posting *posting, int64_t request, struct vector *list)
{
    add(messages, list, RONDO_SENT, posting->comm, posting->out, request);
    add(messages, list, request < 0 ? RONDO_RECEIVED : RONDO_POSTED, posting->comm, posting->in, request);
}

static void transfer(struct messages *messages, const struct facts *facts, const rondo_call *call, struct vector *list)
{
    struct posting posting = posting_of(messages, facts, call, call->bytes);
    int64_t request = value_or(call, facts->request, -1), matched = value_or(call, facts->message, CODE_NULL);
    if (posting_at(messages, matched) != NULL && !is_from_other_thread(facts, call, matched))
        posting = *posting_at(messages, matched);
    keep(messages, request, &posting);
    post(messages, &posting, request, list);
}

static void start(struct messages *messages, const struct facts *facts, const rondo_call *call, struct vector *list)
{
    size_t count = facts->request >= 0 ? 1 : length_of(call, facts->requests);
    for (size_t i = 0; i < count; i++) {
        int64_t slot = facts->request >= 0 ? call->args[facts->request].value : call->args[facts->requests].items[i];
        const struct posting *posting = posting_at(messages, slot);
        if (posting != NULL && !(messages->is_ambiguous && is_from_other_thread(facts, call, slot)))
            post(messages, posting, slot, list);
    }
}

static void complete(struct messages *messages, const struct facts *facts, const rondo_call *call, struct vector *list)
{
    for (size_t i = 0; i < length_of(call, facts->completions); i++) {
        const int64_t *row = call->args[facts->completions].items + i * COMPLETION_ITEMS, *status = row + 1;
        const struct posting *posting = posting_at(messages, row[0]);
        if (posting == NULL || is_from_other_thread(facts, call, row[0]))
            continue;
        bool is_cancelled = status[STATUS_BYTES] == STATUS_CANCELLED;
        add(messages, list, is_cancelled ? RONDO_CANCELLED : RONDO_RELEASED, posting->comm, posting->out, row[0]);
        add(messages, list, is_cancelled ? RONDO_CANCELLED : RONDO_RECEIVED, posting->comm,
            as_matched(posting->in, status), row[0]);
    }
}

const rondo_message *messages_follow(struct messages *messages, const struct facts *facts, const rondo_call *call,
                                     struct vector *list)
{
    list->count = 0;
    if (facts->traffic == TRAFFIC_COMPLETE) {
        complete(messages, facts, call, list);
    } else if (call->failed) {
        return NULL;
    } else if (facts->traffic == TRAFFIC_TRANSFER) {
        transfer(messages, facts, call, list);
    } else if (facts->traffic == TRAFFIC_START) {
        start(messages, facts, call, list);
    } else {
        struct posting posting = {NULL, NO_HALF, NO_HALF};
        if (facts->traffic != TRAFFIC_OTHER)
            posting = posting_of(messages, facts, call, value_or(call, facts->shortfall, 0));
        keep(messages, value_or(call, facts->traffic == TRAFFIC_MATCH ? facts->message : facts->request, -1), &posting);
    }
    return linked(messages, list);
}

uint32_t messages_params(const struct facts *facts)
{
    uint32_t where = param_bit(facts->comm) | param_bit(facts->place) | param_bit(facts->dest);
    return facts->traffic == TRAFFIC_START ? param_bit(facts->request) | param_bit(facts->requests) : where;
}

const rondo_message *messages_sent(struct messages *messages, const struct facts *facts, const rondo_batch *batch,
                                   struct vector *list)
{
    const rondo_call *call = batch->call;
    list->count = 0;
    if (facts->traffic == TRAFFIC_TRANSFER && facts->dest >= 0 && !call->failed)
        add(messages, list, RONDO_SENT, comms_find(messages->comms, facts, call),
            (struct half){call->args[facts->dest].value, -1, (int64_t)batch->bytes}, -1);
    if (facts->traffic == TRAFFIC_START && !call->failed) {
        start(messages, facts, call, list);
        for (size_t i = 0; i < list->count; i++) {
            rondo_message *message = &VECTOR_ITEMS(messages->arena, list, struct message)[i].public;
            message->bytes = wrapping_mul(message->bytes, batch->count);
        }
    }
    return linked(messages, list);
}

static void scan_batch(const rondo_batch *batch, void *data)
{
    struct messages *messages = data;
    const rondo_call *call = batch->call;
    const struct facts *facts = facts_of(messages->comms->analysis, call);
    if (call->failed)
        return;
    struct posting posting = {NULL, NO_HALF, NO_HALF};
    if (facts->traffic == TRAFFIC_PREPARE && facts->dest >= 0)
        posting = (struct posting){comms_find(messages->comms, facts, call),
                                   {call->args[facts->dest].value, -1, value_or(call, facts->shortfall, 0)},
                                   NO_HALF};
    const struct posting *earlier = posting_at(messages, call->args[facts->request].value);
    messages->is_ambiguous |= earlier != NULL && memcmp(earlier, &posting, sizeof posting) != 0;
    keep(messages, call->args[facts->request].value, &posting);
}

void messages_scan(struct messages *messages, struct analysis *analysis, int64_t rank)
{
    uint32_t *alike = ARENA_NEW(&analysis->arena, uint32_t, rondo_function_count(analysis->trace));
    bool prepares_any = false;
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++) {
        const struct facts *facts = &analysis->facts[i];
        bool prepares = facts->traffic == TRAFFIC_PREPARE && facts->request >= 0;
        alike[i] = prepares ? messages_params(facts) | param_bit(facts->request) | param_bit(facts->shortfall)
                            : RONDO_LEAVE_OUT;
        prepares_any |= prepares;
    }
    if (prepares_any)
        rondo_cursor_batches(analysis->cursor, rank, alike, scan_batch, messages);
    analysis_check_cursor(analysis, analysis->cursor);
}
