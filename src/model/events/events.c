#include "model/events/events.h"

static struct handles *scan_handles(struct analysis *analysis, int64_t rank, enum event_needs needs)
{
    struct handles *handles = ARENA_NEW(&analysis->arena, struct handles, 1);
    handles->types.arena = &analysis->arena;
    handles->messages = (struct messages){&analysis->arena, &handles->comms, .types = &handles->types};
    if (needs & NEEDS_COMMS)
        comms_scan(&handles->comms, analysis, rank);
    if ((needs & NEEDS_MESSAGES) == NEEDS_MESSAGES)
        messages_scan(&handles->messages, analysis, rank);
    handles->final_names = final_names_scan(analysis, rank);
    return handles;
}

static struct events *open_with(struct analysis *analysis, int64_t rank, enum event_needs needs,
                                struct handles *handles)
{
    struct events *events = ARENA_NEW(&analysis->arena, struct events, 1);
    events->analysis = analysis;
    events->needs = needs;
    events->cursor = analysis->cursor;
    events->handles = handles;
    if ((needs & NEEDS_IDENTITIES) == NEEDS_IDENTITIES)
        matching_open(events, rank);
    rondo_cursor_seek(analysis->cursor, rank);
    return events;
}

struct events *events_open(struct analysis *analysis, int64_t rank, enum event_needs needs)
{
    return open_with(analysis, rank, needs, scan_handles(analysis, rank, needs));
}

static int64_t peer_of(const struct comms *comms, const struct facts *facts, const rondo_call *call)
{
    int param = facts->dest >= 0 ? facts->dest : facts->source >= 0 ? facts->source : facts->root;
    if (param < 0 || call->failed)
        return -1;
    const int64_t *status = param == facts->source && facts->status >= 0 ? call->args[facts->status].items : NULL;
    return comm_member(comms_find(comms, facts, call),
                       status != NULL && status[0] >= 0 ? status[0] : call->args[param].value);
}

static int64_t type_size_of(const struct types *types, const struct facts *facts, const rondo_call *call)
{
    bool has_unit = facts->unit >= 0 && (facts->datatype < 0 || facts->unit == facts->datatype + 1);
    if (has_unit && (call->args[facts->unit].value > 0 || facts->datatype < 0))
        return call->args[facts->unit].value;
    return facts->datatype < 0 ? -1 : types_size(types, call->args[facts->datatype].value);
}

static void resolve(struct events *events, const struct facts *facts, struct level *level)
{
    struct handles *handles = events->handles;
    rondo_event *event = &level->event;
    if (UNLIKELY(handles->matching != NULL))
        matching_follow(events, facts, event);
    else if (UNLIKELY(facts->made >= 0))
        comms_track(&handles->comms, facts, event->call);
    if ((events->needs & NEEDS_PEERS) == NEEDS_PEERS)
        event->peer = peer_of(&handles->comms, facts, event->call);
    if ((events->needs & NEEDS_MESSAGES) != NEEDS_MESSAGES)
        return;
    if (facts->datatype >= 0)
        types_track(&handles->types, facts, event->call);
    event->type_size = type_size_of(&handles->types, facts, event->call);
    if (facts->traffic != TRAFFIC_NONE)
        event->messages = messages_follow(&handles->messages, facts, event->call, &level->messages);
}

rondo_event *events_step(struct events *events)
{
    const rondo_call *call = rondo_cursor_next(events->cursor);
    if (UNLIKELY(call == NULL)) {
        analysis_check_cursor(events->analysis, events->cursor);
        return NULL;
    }
    analysis_count_calls(events->analysis, 1);
    const struct facts *facts = facts_of(events->analysis, call);
    size_t depth = call->stream == events->stream ? smaller((uint64_t)call->depth, events->open) : 0;
    struct level *level = &events->levels[smaller(depth, EVENT_DEPTHS - 1)];
    events->stream = call->stream;
    events->open = depth + 1;
    rondo_event *event = &level->event;
    event->call = call;
    event->parent = level == events->levels ? NULL : &level[-1].event;
    event->classes = facts->classes;
    event->count = 1;
    event->bytes = call->bytes > 0 ? (uint64_t)call->bytes : 0;
    event->start = events->needs & NEEDS_STARTS ? rondo_cursor_start(events->cursor) : 0;
    event->seconds = rondo_cursor_seconds(events->cursor);
    event->is_estimate = !call->is_timed;
    event->replay_seconds = -1;
    event->peer = event->type_size = event->collective = -1;
    event->dataset = final_name_of(events->handles->final_names, call->file, text_of(call, facts->dataset));
    event->messages = NULL;
    if (events->needs & NEEDS_COMMS)
        resolve(events, facts, level);
    return event;
}

uint32_t events_peer_params(const struct facts *facts)
{
    uint32_t from = param_bit(facts->source) | (facts->source >= 0 ? param_bit(facts->status) : 0);
    bool has_peer = facts->dest >= 0 || facts->source >= 0 || facts->root >= 0 || facts->traffic == TRAFFIC_START;
    return has_peer ? messages_params(facts) | (facts->dest < 0 ? from | param_bit(facts->root) : 0) : 0;
}

struct loop_visitor {
    struct analysis *analysis;
    struct handles *handles;
    bool has_comms;
    const uint32_t *alike;
    struct vector messages;
    void (*visit)(const rondo_event *, void *);
    void *context;
};

static bool has_all(uint32_t alike, uint32_t params)
{
    return params != 0 && (alike & params) == params;
}

static void visit_batch(const rondo_batch *batch, void *data)
{
    struct loop_visitor *visitor = data;
    const rondo_call *call = batch->call;
    const struct facts *facts = facts_of(visitor->analysis, call);
    uint32_t alike = visitor->alike[call->function->index];
    analysis_count_calls(visitor->analysis, batch->count);
    if (!analysis_admits(visitor->analysis, call))
        return;
    rondo_event event = {.call = call,
                         .classes = facts->classes,
                         .count = batch->count,
                         .bytes = batch->bytes,
                         .seconds = batch->seconds,
                         .is_estimate = true,
                         .replay_seconds = -1,
                         .peer = -1,
                         .type_size = -1,
                         .collective = -1,
                         .dataset =
                             final_name_of(visitor->handles->final_names, call->file, text_of(call, facts->dataset))};
    if (visitor->has_comms && has_all(alike, events_peer_params(facts))) {
        event.peer = peer_of(&visitor->handles->comms, facts, call);
        event.messages = messages_sent(&visitor->handles->messages, facts, batch, &visitor->messages);
    }
    if (has_all(alike, param_bit(facts->datatype) | param_bit(facts->unit)))
        event.type_size = type_size_of(&visitor->handles->types, facts, call);
    visitor->visit(&event, visitor->context);
}

/* Returns whether handles can only be resolved call by call. A rooted collective has no `place` parameter, so any reuse
 * of a slot makes its communicator ambiguous. */
static bool needs_order(const struct analysis *analysis, const struct handles *handles, const uint32_t *alike)
{
    bool has_roots = false;
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++)
        has_roots |= alike[i] != RONDO_LEAVE_OUT && (alike[i] & param_bit(analysis->facts[i].root));
    return handles->comms.is_ambiguous || handles->messages.is_ambiguous || (has_roots && handles->comms.has_reuse);
}

void events_visit_loops(struct analysis *analysis, int64_t rank, enum event_needs needs, const uint32_t *alike,
                        void (*visit)(const rondo_event *, void *), void *context)
{
    struct handles *handles = scan_handles(analysis, rank, needs);
    if (analysis->takes_each_call || analysis->info->has_exact_times || needs_order(analysis, handles, alike)) {
        struct events *events = open_with(analysis, rank, needs, handles);
        for (const rondo_event *event; (event = events_next(events)) != NULL;)
            if (alike[event->call->function->index] != RONDO_LEAVE_OUT)
                visit(event, context);
        return;
    }
    size_t count = rondo_function_count(analysis->trace);
    uint32_t *wanted = ARENA_NEW(&analysis->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        const struct facts *facts = &analysis->facts[i];
        uint32_t file = analysis->filter->has_pattern ? param_bit(facts->file) : 0;
        wanted[i] = facts->is_admitted ? alike[i] | file : RONDO_LEAVE_OUT;
    }
    struct loop_visitor visitor = {analysis, handles, needs & NEEDS_COMMS, wanted, {0}, visit, context};
    rondo_cursor_batches(analysis->cursor, rank, wanted, visit_batch, &visitor);
    analysis_check_cursor(analysis, analysis->cursor);
}
