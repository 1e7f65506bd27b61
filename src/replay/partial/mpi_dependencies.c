#include "replay/partial/mpi_dependencies.h"

#include "format/descriptor.h"
#include "model/events/function_facts.h"
#include "replay/engine.h"
#include "replay/mpi/receive_lookahead.h"

enum { CODE_WORLD = CODE_NULL - 1, CODE_SELF = CODE_NULL - 2, MOST_DIMENSIONS = 8 };
enum purpose { FOR_MESSAGES = 1, FOR_RECEIPTS, FOR_PARTITIONS, FOR_LOCKS, FOR_EPOCHS, FOR_STARTS, FOR_GROUPS };

/* A communicator, file or window. Its key is 0 if it is not replayed. */
struct scope {
    uint64_t key;
    int64_t rank; /* -1 if it is not known */
    int64_t dimensions, extents[MOST_DIMENSIONS];
};

struct channel {
    uint64_t scope;
    int64_t own, peer, tag;
};

/* What a request does each time that it starts, and what its completion then needs. */
struct operation {
    struct channel to, from;
    uint64_t together; /* if not 0, a key whose users must all start the request equally often */
    bool is_partitioned;
    struct need {
        size_t place;
        uint64_t number;
    } needs[2];
};

static int64_t value_named(const rondo_call *call, const char *name, int64_t otherwise)
{
    return value_or(call, param_named(call->function, name), otherwise);
}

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

static struct scope scope_at(struct dependencies *deps, struct vector *table, int64_t slot)
{
    struct replay *replay = deps->replay;
    if (table == &deps->comms && (slot == CODE_WORLD || slot == CODE_SELF))
        return (struct scope){hash_pair(1, slot == CODE_WORLD ? 0 : 1 + (uint64_t)replay->rank),
                              .rank = slot == CODE_WORLD ? replay->rank : 0};
    return slot < 0 ? (struct scope){0} : *(struct scope *)replay_slot(replay, table, slot, sizeof(struct scope));
}

static struct scope scope_of(struct dependencies *deps, const rondo_call *call)
{
    if (arg_of_kind(call, "comm") != NULL)
        return scope_at(deps, &deps->comms, arg_of_kind(call, "comm")->value);
    if (arg_of_kind(call, "file") != NULL)
        return scope_at(deps, &deps->files, arg_of_kind(call, "file")->value);
    return scope_at(deps, &deps->windows, value_named(call, "win", CODE_NULL));
}

/* Notes a new scope. Each member becomes a provider at once, or the others would not know that it never uses the
 * scope. */
static void enter_scope(struct dependencies *deps, struct vector *table, int64_t slot, struct scope scope)
{
    if (slot < 0 || deps->replay->call->failed)
        return;
    *(struct scope *)replay_slot(deps->replay, table, slot, sizeof scope) = scope;
    if (scope.key != 0)
        as_provider(deps, scope.key, 0);
}

/* Returns the key of the object made by the collective that was just counted. */
static uint64_t child_key(struct dependencies *deps, uint64_t key)
{
    return key == 0 ? 0 : hash_pair(key, ~counts_at(&deps->counts, as_provider(deps, key, 0))->report.provided);
}

static struct operation *operation_at(struct dependencies *deps, int64_t slot)
{
    return replay_slot(deps->replay, &deps->requests, slot, sizeof(struct operation));
}

static uint64_t key_of(struct channel channel, bool sends, enum purpose purpose)
{
    uint64_t source = (uint64_t)(sends ? channel.own : channel.peer),
             target = (uint64_t)(sends ? channel.peer : channel.own);
    return hash_pair(hash_pair(hash_pair(channel.scope, source << 32 ^ target), (uint64_t)channel.tag), purpose);
}

static struct channel channel_of(struct dependencies *deps, const rondo_call *call, const char *peer, const char *tag)
{
    const rondo_arg *place = arg_of_kind(call, "place");
    int64_t other = value_named(call, peer, CODE_PROC_NULL);
    return (struct channel){other == CODE_PROC_NULL || place == NULL ? 0 : scope_of(deps, call).key,
                            place == NULL ? 0 : place->value & UINT32_MAX, other,
                            value_named(call, tag, value_named(call, "tag", 0))};
}

static struct channel as_matched(struct channel channel, const int64_t *status)
{
    channel.peer = status[MATCH_SOURCE] >= 0 ? status[MATCH_SOURCE] : channel.peer;
    channel.tag = status[MATCH_TAG] >= 0 ? status[MATCH_TAG] : channel.tag;
    bool has_none = channel.peer < 0 || channel.tag < 0 || status[MATCH_BYTES] == STATUS_CANCELLED;
    return has_none ? (struct channel){0} : channel;
}

static struct need post_send(struct dependencies *deps, struct channel to)
{
    uint64_t number = to.scope == 0 ? 0 : provide(deps, as_provider(deps, key_of(to, true, FOR_MESSAGES), 0));
    if (number == 0 || !deps->sends_wait)
        return (struct need){0, 0};
    return (struct need){counts_find(&deps->counts, key_of(to, true, FOR_RECEIPTS), 0), number};
}

static struct need post_receive(struct dependencies *deps, struct channel from, bool takes)
{
    if (from.scope == 0)
        return (struct need){0, 0};
    if (takes && deps->sends_wait)
        provide(deps, as_provider(deps, key_of(from, false, FOR_RECEIPTS), 0));
    size_t place = counts_find(&deps->counts, key_of(from, false, FOR_MESSAGES), 0);
    uint64_t *asked = &counts_at(&deps->counts, place)->asked;
    return (struct need){place, takes ? ++*asked : *asked + 1};
}

static bool is_met(struct dependencies *deps, struct need need)
{
    return need.number == 0 || counts_need(&deps->counts, need.place, need.number);
}

/* The other side of a partitioned transfer may have stopped before it could say that it starts none. */
static bool has_partner(struct dependencies *deps, struct operation operation)
{
    bool sends = operation.to.scope != 0;
    provide(deps, as_provider(deps, hash_pair(operation.together, sends), 0));
    return counts_need(&deps->counts, counts_find(&deps->counts, hash_pair(operation.together, !sends), 0), 1);
}

static bool start(struct dependencies *deps, int64_t slot)
{
    struct operation operation = *operation_at(deps, slot);
    if (operation.is_partitioned)
        return operation.together == 0 || (has_partner(deps, operation) &&
                                           begin_or_end(deps, operation.together, operation.from.scope != 0, true));
    if (operation.from.scope != 0 && (operation.from.peer < 0 || operation.from.tag < 0 || deps->replay->cancels)) {
        int64_t status[MATCH_WIDTH];
        lookahead_outcome(deps->replay, slot, 0, status);
        operation.from = as_matched(operation.from, status);
    }
    struct need sent = post_send(deps, operation.to), received = post_receive(deps, operation.from, true);
    operation_at(deps, slot)->needs[0] = sent;
    operation_at(deps, slot)->needs[1] = received;
    return join_collective(deps, operation.together);
}

static bool admit_message(struct dependencies *deps, const rondo_call *call)
{
    const rondo_arg *request = arg_of_kind(call, "request"), *status = arg_of_kind(call, "status");
    struct operation operation = {.to = channel_of(deps, call, "dest", "sendtag"),
                                  .from = channel_of(deps, call, "source", "recvtag"),
                                  .is_partitioned = call_is(deps->replay, call, CALL_PARTITIONED)};
    if (operation.is_partitioned && (operation.to.scope | operation.from.scope) != 0) {
        bool sends = operation.to.scope != 0;
        operation.together = key_of(sends ? operation.to : operation.from, sends, FOR_PARTITIONS);
    }
    if (request != NULL && request->value >= 0)
        *operation_at(deps, request->value) = operation;
    if (request != NULL)
        return call_is(deps->replay, call, CALL_PERSISTENT) || request->value < 0 || start(deps, request->value);
    if (value_named(call, "flag", true) == 0)
        return true;
    bool takes = !role_is(call, "probe") || arg_of_kind(call, "message") != NULL;
    struct need sent = post_send(deps, operation.to);
    struct need received =
        post_receive(deps, status == NULL ? operation.from : as_matched(operation.from, status->items), takes);
    return is_met(deps, sent) && is_met(deps, received);
}

static bool admit_starts(struct dependencies *deps, const rondo_call *call)
{
    struct slot_list list = slots_of(call, arg_of_kind(call, "request"));
    for (int64_t i = 0; i < list.count; i++)
        if (list.slots[i] >= 0 && !start(deps, list.slots[i]))
            return false;
    return true;
}

static bool admit_completions(struct dependencies *deps, const rondo_call *call)
{
    const rondo_arg *completions = arg_of_kind(call, "completion");
    for (int64_t i = 0; i < completions->value; i++) {
        struct operation *operation = operation_at(deps, completions->items[i * COMPLETED_WIDTH + COMPLETED_SLOT]);
        if (operation->is_partitioned && operation->together != 0 && !call_is(deps->replay, call, CALL_PEEKS))
            begin_or_end(deps, operation->together, operation->from.scope != 0, false);
        if (!is_met(deps, operation->needs[0]) || !is_met(deps, operation->needs[1]))
            return false;
    }
    return true;
}

/* Handles any other call that fills a request's slot. */
static bool admit_request(struct dependencies *deps, const rondo_call *call)
{
    const rondo_arg *request = arg_of_kind(call, "request");
    if (request != NULL && request->value >= 0)
        *operation_at(deps, request->value) = (struct operation){0};
    return true;
}

static bool admit_collective(struct dependencies *deps, const rondo_call *call)
{
    uint64_t key = scope_of(deps, call).key;
    const rondo_arg *request = arg_of_kind(call, "request");
    bool is_admitted = admit_request(deps, call) && join_collective(deps, key);
    if (key != 0 && call_is(deps->replay, call, CALL_PERSISTENT) && request->value >= 0) {
        operation_at(deps, request->value)->together = hash_pair(child_key(deps, key), FOR_STARTS);
        as_provider(deps, operation_at(deps, request->value)->together, 0);
    }
    return is_admitted;
}

static bool admit_file_or_window(struct dependencies *deps, const rondo_call *call)
{
    bool is_admitted = admit_collective(deps, call), is_file = arg_of_kind(call, "fh") != NULL;
    enter_scope(deps, is_file ? &deps->files : &deps->windows, arg_of_kind(call, is_file ? "fh" : "win")->value,
                (struct scope){.key = child_key(deps, scope_of(deps, call).key)});
    return is_admitted;
}

/* Returns the colour for MPI_Cart_sub: a hash of this rank's coordinates in the dropped dimensions, if they are
 * known. */
static uint64_t slice_of_grid(struct scope grid, const rondo_arg *remains)
{
    uint64_t colour = 0;
    for (int64_t d = grid.dimensions; grid.rank >= 0 && remains->value == grid.dimensions && d-- > 0;) {
        int64_t extent = grid.extents[d] > 0 ? grid.extents[d] : 1;
        colour = hash_pair(colour, remains->items[d] ? 0 : (uint64_t)(grid.rank % extent));
        grid.rank /= extent;
    }
    return colour;
}

static bool admit_derived_comm(struct dependencies *deps, const rondo_call *call)
{
    struct scope parent = scope_of(deps, call), made = {.rank = -1};
    bool is_admitted = admit_collective(deps, call);
    const rondo_arg *extents = arg_named(call, "dims"), *remains = arg_named(call, "remain_dims");
    uint64_t colour = call_is(deps->replay, call, CALL_BY_NODE) ? deps->host
                      : remains != NULL                         ? slice_of_grid(parent, remains)
                                                                : (uint64_t)value_named(call, "color", 0);
    if (call_is(deps->replay, call, CALL_SAME_RANKS))
        made = parent;
    if (extents != NULL && extents->value > 0 && extents->value <= MOST_DIMENSIONS) {
        made = (struct scope){.rank = parent.rank, .dimensions = extents->value};
        memcpy(made.extents, extents->items, (size_t)extents->value * sizeof *made.extents);
    }
    made.key = parent.key == 0 ? 0 : hash_pair(child_key(deps, parent.key), colour);
    enter_scope(deps, &deps->comms, last_arg_of_kind(call, "comm")->value, made);
    return is_admitted;
}

/* Handles calls such as MPI_Intercomm_create, which are not collective over one communicator. Their members agree on a
 * tag, and on how often they have used it. */
static bool admit_comm_by_tag(struct dependencies *deps, const rondo_call *call)
{
    const rondo_arg *tag = arg_named(call, "tag");
    uint64_t key = hash_pair(tag->text != NULL ? hash_text(tag->text) : (uint64_t)tag->value, FOR_GROUPS);
    key = hash_pair(key, ++counts_at(&deps->counts, counts_find(&deps->counts, key, 0))->asked);
    bool is_admitted =
        (arg_named(call, "local_comm") == NULL || admit_collective(deps, call)) && join_collective(deps, key);
    enter_scope(deps, &deps->comms, last_arg_of_kind(call, "comm")->value,
                (struct scope){hash_pair(key, 0), .rank = -1});
    return is_admitted;
}

/* Handles RMA epochs. A lock that its holder never released would block the others for ever. */
static bool admit_epoch(struct dependencies *deps, const rondo_call *call)
{
    uint64_t window = scope_of(deps, call).key;
    if (window == 0 || value_named(call, "flag", true) == 0)
        return true;
    if (call_is(deps->replay, call, CALL_LOCKS | CALL_UNLOCKS)) {
        uint64_t pair = (uint64_t)deps->replay->rank << 32 ^ (uint64_t)value_named(call, "rank", CODE_ANY_SOURCE);
        return begin_or_end(deps, hash_pair(hash_pair(window, pair), FOR_LOCKS), 0,
                            call_is(deps->replay, call, CALL_LOCKS));
    }
    bool accesses = call_is(deps->replay, call, CALL_ACCESS_EPOCH);
    return begin_or_end(deps, hash_pair(window, FOR_EPOCHS), accesses, arg_of_kind(call, "group") != NULL);
}

static bool admit_nothing(struct dependencies *deps, const rondo_call *call)
{
    (void)deps, (void)call;
    return false;
}

/* The function is known to have the parameters that this build declares for it. */
static admit_function *admit_function_of(const rondo_function *function, unsigned flags)
{
    if (param_of_kind(function, "completion") >= 0)
        return admit_completions;
    if (has_role(function, "send,receive,exchange,probe"))
        return admit_message;
    if (flags & CALL_STARTS)
        return admit_starts;
    if (flags & CALL_BY_TAG)
        return admit_comm_by_tag;
    if (flags & CALL_DERIVES)
        return admit_derived_comm;
    if (has_role(function, "open,window") && param_of_kind(function, "comm") >= 0)
        return admit_file_or_window;
    if (flags & CALL_COLLECTIVE)
        return admit_collective;
    if (has_role(function, "epoch"))
        return admit_epoch;
    return !has_role(function, "request") || (flags & CALL_GENERALIZED) ? admit_request : NULL;
}

void dependencies_open(struct dependencies *deps)
{
    const rondo_trace *trace = deps->replay->trace;
    deps->counts.arena = deps->replay->arena;
    deps->admitters = ARENA_NEW(deps->replay->arena, admit_function *, rondo_function_count(trace));
    for (size_t i = 0; i < rondo_function_count(trace); i++) {
        const rondo_function *function = rondo_function_at(trace, i);
        const struct function_plan *planned = &deps->replay->process->function_plans[i];
        if (layer_is_mpi(planned->layer) && function->is_unfinished)
            deps->admitters[i] = admit_nothing;
        else if (layer_is_mpi(planned->layer) && planned->action != ACTION_LEAVE_OUT &&
                 planned->action != ACTION_NOTHING)
            deps->admitters[i] = admit_function_of(function, planned->flags);
    }
}

void dependencies_restart(struct dependencies *deps)
{
    counts_restart(&deps->counts);
    as_provider(deps, scope_at(deps, &deps->comms, CODE_WORLD).key, 0);
}

bool dependencies_admit(struct dependencies *deps)
{
    const rondo_call *call = deps->replay->call;
    admit_function *admit = deps->admitters[call->function->index];
    if (admit == NULL || (call->failed && !is_reproducible(call)))
        return true;
    deps->provided.count = 0;
    if (admit(deps, call))
        return true;
    for (size_t i = 0; i < deps->provided.count; i++)
        counts_at(&deps->counts, VECTOR_ITEMS(deps->counts.arena, &deps->provided, size_t)[i])->report.provided--;
    return false;
}
