#include "model/events/messages.h"

#include "format/constants.h"
#include "format/descriptor.h"
#include "format/reader_limits.h"
#include "model/events/channels.h"

static struct half half_of(int64_t rank, int64_t tag, int64_t bytes)
{
    return (struct half){rank, tag, bytes, NO_MESSAGE_ID};
}

/* This goes member by member, since clearing the whole structure first costs as much as decoding the call. */
ALWAYS_INLINE void begin_posting(struct posting *posting, const struct comm *comm, const rondo_call *call)
{
    posting->comm = comm;
    posting->out = posting->in = half_of(CODE_PROC_NULL, -1, 0);
    posting->key = comm != NULL ? comm->key : (struct comm_key){0, false};
    posting->partitioned = 0;
    posting->own = 0;
    posting->thread = call->thread;
}

/* The result is unreliable if turn_of() says that the request came from another thread: that thread may not have been
 * read yet, or may have reused the slot since. */
static struct posting *posting_at(const struct messages *messages, int64_t slot)
{
    ref known = slot < 0 ? 0 : (ref)table_get(messages->arena, &messages->postings, (uint64_t)slot);
    return known == 0 ? NULL : arena_at(messages->arena, known);
}

static void keep(struct messages *messages, int64_t slot, const struct posting *posting)
{
    struct posting *kept = posting_at(messages, slot);
    if (kept != NULL) {
        *kept = *posting;
    } else if (slot >= 0) {
        limit_check(messages->arena, messages->postings.count + 1, MOST_HANDLE_SLOTS, "request slots in one rank");
        table_put(messages->arena, &messages->postings, (uint64_t)slot,
                  arena_ref(messages->arena, arena_copy(messages->arena, posting, sizeof *posting)));
    }
}

ALWAYS_INLINE void add(struct messages *messages, struct vector *list, rondo_step step, const struct posting *posting,
                       struct half half, int64_t request)
{
    if (half.rank == CODE_PROC_NULL)
        return;
    struct message *message = VECTOR_PUSH(messages->arena, list, struct message);
    message->public = (rondo_message){NULL,
                                      step,
                                      comm_member(posting->comm, half.rank),
                                      half.tag < 0 ? -1 : half.tag,
                                      half.bytes,
                                      request,
                                      messages->channels != NULL && posting->key.is_certain ? posting->key.hash : 0,
                                      half.id.number >= 0 ? half.id.channel : 0,
                                      half.id.number};
    message->comm = posting->comm;
    message->rank = half.rank;
    message->comm_key = posting->key.hash;
    message->channel = half.id.channel;
    message->is_partitioned = posting->partitioned != 0;
}

static const rondo_message *linked(const struct messages *messages, const struct vector *list)
{
    struct message *items = VECTOR_ITEMS(messages->arena, list, struct message);
    for (size_t i = 1; i < list->count; i++)
        items[i - 1].public.next = &items[i].public;
    return list->count == 0 ? NULL : &items->public;
}

ALWAYS_INLINE struct half as_matched(struct half half, const int64_t *status)
{
    if (status == NULL || half.rank == CODE_PROC_NULL)
        return half;
    return (struct half){status[STATUS_SOURCE] < 0 ? half.rank : status[STATUS_SOURCE],
                         status[STATUS_TAG] < 0 ? half.tag : status[STATUS_TAG],
                         status[STATUS_BYTES] < 0 ? half.bytes : status[STATUS_BYTES], half.id};
}

ALWAYS_INLINE void read_posting(struct posting *posting, const struct messages *messages, const struct facts *facts,
                                const rondo_call *call, int64_t bytes)
{
    begin_posting(posting, comms_find(messages->comms, facts, call), call);
    posting->own = (int)(value_or(call, facts->place, 0) & INT32_MAX);
    if (facts->dest >= 0)
        posting->out = half_of(call->args[facts->dest].value, value_or(call, facts->send_tag, -1), bytes);
    if (facts->receive_type >= 0 && !call->failed) {
        int64_t size = types_size(messages->types, call->args[facts->receive_type].value);
        bytes = size < 0 ? -1 : wrapping_mul(size, (uint64_t)value_or(call, facts->receive_count, 0));
    }
    if (facts->source >= 0)
        posting->in = half_of(call->args[facts->source].value, value_or(call, facts->receive_tag, -1), bytes);
    if (facts->status >= 0)
        posting->in = as_matched(posting->in, call->args[facts->status].items);
}

static void post(struct messages *messages, const struct posting *posting, int64_t request, struct vector *list)
{
    add(messages, list, RONDO_SENT, posting, posting->out, request);
    add(messages, list, request < 0 ? RONDO_RECEIVED : RONDO_POSTED, posting, posting->in, request);
}

static void transfer(struct messages *messages, const struct facts *facts, const rondo_call *call, struct vector *list)
{
    struct posting posting;
    read_posting(&posting, messages, facts, call, call->failed ? -1 : call->bytes);
    int64_t request = value_or(call, facts->request, -1);
    if (facts->message >= 0) {
        int64_t slot = call->args[facts->message].value;
        if (posting_at(messages, slot) != NULL && turn_of(facts, call, slot, 0) == 0)
            posting = *posting_at(messages, slot);
    } else if (messages->channels != NULL) {
        channels_post(messages->channels, &posting, request);
    }
    keep(messages, request, &posting);
    post(messages, &posting, request, list);
}

static void start(struct messages *messages, const struct facts *facts, const rondo_call *call, struct vector *list)
{
    struct slot_list requests = slots_of(facts, call);
    for (size_t i = 0; i < requests.count; i++) {
        int64_t slot = requests.slots[i];
        struct posting *posting = posting_at(messages, slot);
        if (posting != NULL && messages->channels != NULL)
            channels_post(messages->channels, posting, slot);
        if (posting != NULL && !(messages->is_ambiguous && turn_of(facts, call, slot, i) != 0))
            post(messages, posting, slot, list);
    }
}

static void complete(struct messages *messages, const struct facts *facts, const rondo_call *call, struct vector *list)
{
    for (size_t i = 0; i < length_of(call, facts->completions); i++) {
        const int64_t *row = call->args[facts->completions].items + i * COMPLETION_ITEMS;
        const int64_t slot = row[COMPLETION_SLOT], *status = row + COMPLETION_STATUS;
        const struct posting *posting = turn_of(facts, call, slot, i) != 0 ? NULL : posting_at(messages, slot);
        bool is_cancelled = status[STATUS_BYTES] == STATUS_CANCELLED;
        if (posting == NULL && is_cancelled && messages->channels != NULL)
            channels_doubt_slot(messages->channels, slot);
        if (posting == NULL)
            continue;
        add(messages, list, is_cancelled ? RONDO_CANCELLED : RONDO_RELEASED, posting, posting->out, slot);
        add(messages, list, is_cancelled ? RONDO_CANCELLED : RONDO_RECEIVED, posting, as_matched(posting->in, status),
            slot);
    }
}

static void probe(struct messages *messages, const struct facts *facts, const rondo_call *call, struct vector *list)
{
    if (value_or(call, facts->flag, true) == 0 || (facts->message < 0 && messages->channels == NULL))
        return;
    struct posting posting;
    read_posting(&posting, messages, facts, call, 0);
    if (messages->channels != NULL) {
        if (facts->message >= 0)
            channels_post(messages->channels, &posting, -1);
        else
            channels_peek(messages->channels, &posting);
        add(messages, list, RONDO_PROBED, &posting, posting.in, -1);
    }
    keep(messages, value_or(call, facts->message, -1), &posting);
}

static void prepare(struct messages *messages, const struct facts *facts, const rondo_call *call)
{
    int64_t slot = value_or(call, facts->request, -1);
    struct posting posting;
    read_posting(&posting, messages, facts, call, value_or(call, facts->shortfall, 0));
    if (messages->channels != NULL)
        channels_prepare(messages->channels, &posting, slot, facts->flags & CALL_PARTITIONED);
    keep(messages, slot, &posting);
}

static void forget(struct messages *messages, int64_t slot, const rondo_call *call)
{
    struct posting posting;
    begin_posting(&posting, NULL, call);
    keep(messages, slot, &posting);
}

/* A receive whose buffer is too small fails, but it has taken its message. */
static bool is_truncated(const rondo_call *call)
{
    int result = call->function->result_param;
    const char *error =
        result < 0 ? NULL : rondo_constant_name(&call->function->params[result], call->args[result].value);
    return error != NULL && strcmp(error, "MPI_ERR_TRUNCATE") == 0;
}

const rondo_message *messages_follow(struct messages *messages, const struct facts *facts, const rondo_call *call,
                                     struct vector *list)
{
    list->count = 0;
    if (call->failed && facts->traffic != TRAFFIC_COMPLETE && (messages->channels == NULL || !is_truncated(call)))
        return NULL;
    int64_t request = value_or(call, facts->request, -1);
    switch (facts->traffic) {
    case TRAFFIC_TRANSFER:
        transfer(messages, facts, call, list);
        break;
    case TRAFFIC_PREPARE:
        prepare(messages, facts, call);
        break;
    case TRAFFIC_START:
        start(messages, facts, call, list);
        break;
    case TRAFFIC_COMPLETE:
        complete(messages, facts, call, list);
        break;
    case TRAFFIC_MATCH:
    case TRAFFIC_PROBE:
        probe(messages, facts, call, list);
        break;
    case TRAFFIC_ABANDON:
        if (messages->channels != NULL && turn_of(facts, call, request, 0) != 0)
            channels_doubt_slot(messages->channels, request);
        break;
    default:
        forget(messages, request, call);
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
    if (facts->traffic == TRAFFIC_TRANSFER && facts->dest >= 0 && !call->failed) {
        struct posting posting;
        begin_posting(&posting, comms_find(messages->comms, facts, call), call);
        add(messages, list, RONDO_SENT, &posting, half_of(call->args[facts->dest].value, -1, (int64_t)batch->bytes),
            -1);
    }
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
    struct posting posting;
    begin_posting(&posting, facts->dest < 0 ? NULL : comms_find(messages->comms, facts, call), call);
    if (facts->dest >= 0)
        posting.out = half_of(call->args[facts->dest].value, -1, value_or(call, facts->shortfall, 0));
    const struct posting *earlier = posting_at(messages, call->args[facts->request].value);
    messages->is_ambiguous |=
        earlier != NULL && (earlier->comm != posting.comm || earlier->out.rank != posting.out.rank ||
                            earlier->out.bytes != posting.out.bytes);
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
