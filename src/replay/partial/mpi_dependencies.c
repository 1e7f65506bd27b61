#include "replay/partial/mpi_dependencies.h"

#include "replay/engine.h"

/* What a request does each time that it starts, and what its completion then needs. */
struct operation {
    uint64_t together; /* if not 0, a key whose users must all start the request equally often */
    bool is_partitioned, receives;
    struct need {
        size_t place;
        uint64_t number;
    } needs[2];
};

static size_t as_provider(struct dependencies *deps, uint64_t key, int side)
{
    size_t place = counts_find(&deps->counts, key, side);
    counts_at(&deps->counts, place)->report.providers = 1;
    return place;
}

/* Raises a count and returns it. dependencies_admit() undoes this if it refuses the call. */
static uint64_t provide(struct dependencies *deps, size_t place)
{
    *VECTOR_PUSH(deps->counts.arena, &deps->provided, size_t) = place;
    return ++counts_at(&deps->counts, place)->report.provided;
}

static bool join_collective(struct dependencies *deps, uint64_t key)
{
    size_t place = key == 0 ? 0 : as_provider(deps, key, 0);
    return key == 0 || counts_need(&deps->counts, place, provide(deps, place));
}

/* Counts the start or end of an epoch or transfer. It may start only if all its users go on to end it. */
static bool begin_or_end(struct dependencies *deps, uint64_t key, int side, bool begins)
{
    size_t place = as_provider(deps, key, side);
    if (!begins)
        provide(deps, place);
    return !begins || counts_need(&deps->counts, place, ++counts_at(&deps->counts, place)->asked);
}

/* Returns the key of the current call's communicator, window or file, or 0 if that is not replayed. */
static uint64_t scope_of(const struct dependencies *deps)
{
    return deps->events->matching.use.key.hash;
}

static struct operation *operation_at(struct dependencies *deps, int64_t slot)
{
    return replay_slot(deps->replay, &deps->requests, slot, sizeof(struct operation));
}

static struct need post_send(struct dependencies *deps, uint64_t channel)
{
    uint64_t number = channel == 0 ? 0 : provide(deps, as_provider(deps, channel, 0));
    if (number == 0 || !deps->sends_wait)
        return (struct need){0, 0};
    return (struct need){counts_find(&deps->counts, hash_pair(channel, FOR_RECEIPTS), 0), number};
}

static struct need post_receive(struct dependencies *deps, uint64_t channel, bool takes)
{
    if (channel == 0)
        return (struct need){0, 0};
    if (takes && deps->sends_wait)
        provide(deps, as_provider(deps, hash_pair(channel, FOR_RECEIPTS), 0));
    size_t place = counts_find(&deps->counts, channel, 0);
    uint64_t *asked = &counts_at(&deps->counts, place)->asked;
    return (struct need){place, takes ? ++*asked : *asked + 1};
}

static bool is_met(struct dependencies *deps, struct need need)
{
    return need.number == 0 || counts_need(&deps->counts, need.place, need.number);
}

/* A rank that has stopped before it could become a provider of a key sets no limit to it. So two ranks that are about
 * to share a new key first check for each other. */
static bool has_arrived(struct dependencies *deps, uint64_t key, uint64_t own, uint64_t other)
{
    key = hash_pair(key, FOR_ARRIVALS);
    provide(deps, as_provider(deps, hash_pair(key, own), 0));
    return counts_need(&deps->counts, counts_find(&deps->counts, hash_pair(key, other), 0), 1);
}

static bool post(struct dependencies *deps, const struct facts *facts, const struct message *message)
{
    bool sends = message->public.step == RONDO_SENT;
    int64_t slot = message->public.request;
    if (message->is_partitioned) {
        *operation_at(deps, slot) = (struct operation){message->channel, true, .receives = !sends};
        return message->channel == 0 || (has_arrived(deps, message->channel, sends, !sends) &&
                                         begin_or_end(deps, message->channel, !sends, true));
    }
    struct need need = sends ? post_send(deps, message->channel)
                             : post_receive(deps, message->channel, facts->traffic != TRAFFIC_PROBE);
    if (slot >= 0)
        operation_at(deps, slot)->needs[sends] = need;
    return slot >= 0 || is_met(deps, need);
}

/* Handles any call that fills a request's slot. */
static bool admit_request(struct dependencies *deps, const rondo_event *event)
{
    int64_t slot = value_or(event->call, call_facts(deps->replay, event->call)->request, -1);
    if (slot >= 0)
        *operation_at(deps, slot) = (struct operation){0};
    return true;
}

static bool admit_messages(struct dependencies *deps, const rondo_event *event)
{
    const struct facts *facts = call_facts(deps->replay, event->call);
    if (facts->traffic != TRAFFIC_START)
        admit_request(deps, event);
    /* The probe before MPI_Mrecv has taken the message. */
    if (facts->traffic == TRAFFIC_TRANSFER && facts->message >= 0)
        return true;
    for (const rondo_message *message = event->messages; message != NULL; message = message->next)
        if (!post(deps, facts, (const struct message *)message))
            return false;
    return true;
}

static bool admit_starts(struct dependencies *deps, const rondo_event *event)
{
    struct slot_list list = slots_of(call_facts(deps->replay, event->call), event->call);
    for (size_t i = 0; i < list.count; i++)
        if (list.slots[i] >= 0 && !operation_at(deps, list.slots[i])->is_partitioned &&
            !join_collective(deps, operation_at(deps, list.slots[i])->together))
            return false;
    return admit_messages(deps, event);
}

static bool admit_completions(struct dependencies *deps, const rondo_event *event)
{
    const struct facts *facts = call_facts(deps->replay, event->call);
    const rondo_arg *completions = &event->call->args[facts->completions];
    for (int64_t i = 0; i < completions->value; i++) {
        struct operation *operation = operation_at(deps, completions->items[i * COMPLETION_ITEMS + COMPLETION_SLOT]);
        if (operation->is_partitioned && operation->together != 0 && !(facts->flags & CALL_PEEKS))
            begin_or_end(deps, operation->together, operation->receives, false);
        if (!is_met(deps, operation->needs[0]) || !is_met(deps, operation->needs[1]))
            return false;
    }
    return true;
}

static bool admit_collective(struct dependencies *deps, const rondo_event *event)
{
    const struct facts *facts = call_facts(deps->replay, event->call);
    const struct comm *made = deps->events->matching.use.made;
    uint64_t key = scope_of(deps);
    int64_t slot = value_or(event->call, facts->request, -1);
    bool is_admitted = admit_request(deps, event) && join_collective(deps, key);
    /* Each user of a new key becomes a provider at once, or the others would not know that it never uses the key. */
    if (made != NULL && made->key.hash != 0)
        as_provider(deps, made->key.hash, 0);
    if (key != 0 && (facts->flags & CALL_PERSISTENT) && slot >= 0) {
        uint64_t number = counts_at(&deps->counts, as_provider(deps, key, 0))->report.provided;
        operation_at(deps, slot)->together = hash_pair(hash_pair(key, FOR_STARTS), number);
        as_provider(deps, operation_at(deps, slot)->together, 0);
    }
    return is_admitted;
}

/* Handles calls such as MPI_Intercomm_create, which count as the first collective on the communicator that they make.
 * So that no member can be missing, each checks for the next. In an intercommunicator, the first members of the two
 * sides check for each other. */
static bool admit_comm_by_tag(struct dependencies *deps, const rondo_event *event)
{
    const struct facts *facts = call_facts(deps->replay, event->call);
    const struct comm *made = deps->events->matching.use.made;
    const struct comm *parent = comms_at(&deps->events->handles->comms, event->call, facts->scope, 0);
    if (made == NULL || made->key.hash == 0)
        return true;
    bool checks = made->size > 0 && (made->own >= 0 || (parent != NULL && parent->own == 0));
    return (!facts->is_collective || admit_collective(deps, event)) && join_collective(deps, made->key.hash) &&
           (!checks || has_arrived(deps, made->key.hash, (uint64_t)deps->replay->rank,
                                   (uint64_t)comm_member(made, (made->own + 1) % made->size)));
}

/* Handles RMA epochs. A lock that its holder never released would block the others for ever. */
static bool admit_epoch(struct dependencies *deps, const rondo_event *event)
{
    const rondo_call *call = event->call;
    const struct facts *facts = call_facts(deps->replay, call);
    uint64_t window = scope_of(deps);
    if (window == 0 || value_or(call, facts->flag, true) == 0)
        return true;
    if (facts->flags & (CALL_LOCKS | CALL_UNLOCKS)) {
        uint64_t pair = (uint64_t)deps->replay->rank << 32 ^ (uint64_t)value_or(call, facts->dest, CODE_ANY_SOURCE);
        return begin_or_end(deps, hash_pair(hash_pair(window, FOR_LOCKS), pair), 0, facts->flags & CALL_LOCKS);
    }
    bool accesses = facts->flags & CALL_ACCESS_EPOCH;
    return begin_or_end(deps, hash_pair(window, FOR_EPOCHS), accesses, arg_of_kind(call, "group") != NULL);
}

static bool admit_nothing(struct dependencies *deps, const rondo_event *event)
{
    (void)deps, (void)event;
    return false;
}

/* The function is known to have the parameters that this build declares for it. */
static admit_function *admit_function_of(const struct facts *facts)
{
    if (facts->completions >= 0)
        return admit_completions;
    if (has_role(facts->function, "send,receive,exchange,probe"))
        return admit_messages;
    if (facts->flags & CALL_STARTS)
        return admit_starts;
    if (facts->flags & CALL_BY_TAG)
        return admit_comm_by_tag;
    if (facts->is_collective)
        return admit_collective;
    if (has_role(facts->function, "epoch"))
        return admit_epoch;
    return facts->traffic == TRAFFIC_OTHER ? admit_request : NULL;
}

void dependencies_open(struct dependencies *deps, struct analysis *analysis)
{
    const rondo_trace *trace = deps->replay->trace;
    deps->events = events_open(analysis, deps->replay->rank, NEEDS_MATCHES);
    deps->counts.arena = deps->replay->arena;
    deps->admitters = ARENA_NEW(deps->replay->arena, admit_function *, rondo_function_count(trace));
    for (size_t i = 0; i < rondo_function_count(trace); i++) {
        const rondo_function *function = rondo_function_at(trace, i);
        const struct function_plan *planned = &deps->replay->process->function_plans[i];
        if (layer_is_mpi(planned->layer) && function->is_unfinished)
            deps->admitters[i] = admit_nothing;
        else if (layer_is_mpi(planned->layer) && planned->action != ACTION_LEAVE_OUT &&
                 planned->action != ACTION_NOTHING)
            deps->admitters[i] = admit_function_of(&analysis->facts[i]);
    }
}

void dependencies_restart(struct dependencies *deps)
{
    counts_restart(&deps->counts);
    matching_restart(deps->events);
    as_provider(deps, deps->events->handles->comms.world.key.hash, 0);
}

bool dependencies_admit(struct dependencies *deps, const rondo_event *event)
{
    const rondo_call *call = deps->replay->call = event->call;
    admit_function *admit = deps->admitters[call->function->index];
    if (admit == NULL || (call->failed && !is_reproducible(call)))
        return true;
    deps->provided.count = 0;
    if (admit(deps, event))
        return true;
    for (size_t i = 0; i < deps->provided.count; i++)
        counts_at(&deps->counts, VECTOR_ITEMS(deps->counts.arena, &deps->provided, size_t)[i])->report.provided--;
    return false;
}
