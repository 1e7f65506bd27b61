#include "analyze/flow/file_events.h"

#include "base/command/string_table.h"
#include "base/sort.h"
#include "model/events/call_arguments.h"
#include "model/events/call_bounds.h"
#include "model/events/passes.h"

#include <math.h>
#include <unistd.h>

enum { TIME_PARTS = 256 };

/* A call's notes: its process, and its place among that one's bounds. */
enum { NOTE_PROCESS, NOTE_BOUND };

struct event_collector {
    struct flow *flow;
    struct string_table paths; /* each with a count of the events that have changed what it names */
    struct vector events;
    struct table open_events; /* 1 + the index of the event that like transfers add to */
    /* Of the current trace. */
    struct analysis *analysis;
    const struct set_member *member;
    const struct call_bounds *bounds;
    const struct flow_step **step_of_token; /* the last step whose modules were noted at the token */
    rondo_cursor *host_cursor;
    struct {
        int64_t first_rank;
        size_t count;
        uint64_t host;
    } hosts;
    /* Of the current stream. */
    uint64_t stream, position_logged;
    int64_t position;
    size_t bound;
};

static enum file_action action_of_open(const rondo_call *call)
{
    if (has_constant(call, "oflags", "O_TRUNC") || has_constant(call, "oflags", "O_EXCL") ||
        function_is(call->function, CALL_CREATES))
        return ACTION_EMPTY;
    return has_constant(call, "oflags", "O_CREAT") || has_constant(call, "amode", "MPI_MODE_CREATE") ? ACTION_CREATE
                                                                                                     : ACTION_NONE;
}

static enum file_action action_of(const rondo_call *call)
{
    if (call->function->moves_data)
        return call->bytes <= 0 ? ACTION_NONE : role_is(call, "write") ? ACTION_WRITE : ACTION_READ;
    if (role_is(call, "open"))
        return action_of_open(call);
    if (role_is(call, "map"))
        return has_constant(call, "protection", "PROT_WRITE") && has_constant(call, "mapflags", "MAP_SHARED")
                   ? ACTION_WRITE
                   : ACTION_READ;
    if (role_is(call, "truncate"))
        return arg_named(call, "length") == NULL || arg_named(call, "offset") != NULL ? ACTION_NONE
               : arg_named(call, "length")->value == 0                                ? ACTION_EMPTY
                                                                                      : ACTION_RESIZE;
    if (role_is(call, "link"))
        return arg_of_kind(call, "text") != NULL ? ACTION_SYMLINK : ACTION_LINK;
    return role_is(call, "rename") ? ACTION_RENAME : ACTION_REMOVE;
}

/* The libraries' own names and links are those of objects within a file. */
static bool concerns_flow(const struct facts *facts)
{
    const rondo_function *function = facts->function;
    if (facts->file < 0 || facts->layer == LAYER_MPI || function->is_unfinished)
        return false;
    return function->moves_data
               ? has_role(function, "read,write")
               : !layer_is_library(facts->layer) && has_role(function, "open,map,truncate,link,rename,unlink");
}

/* Where a process has children, every call counts towards its position. */
static uint32_t *wanted_params(struct analysis *analysis, bool counts_all)
{
    uint32_t *params = ARENA_NEW(&analysis->lasting, uint32_t, rondo_function_count(analysis->trace) + 1);
    for (size_t f = 0; f < rondo_function_count(analysis->trace); f++) {
        const struct facts *facts = &analysis->facts[f];
        const rondo_function *function = facts->function;
        params[f] = concerns_flow(facts) ? param_bit(facts->file) : counts_all ? 0 : RONDO_LEAVE_OUT;
        if (concerns_flow(facts) && function->moves_data)
            params[f] |= layer_is_library(facts->layer) ? 0 : param_bit(facts->offset);
        for (size_t p = 0; concerns_flow(facts) && !function->moves_data && p < function->param_count; p++)
            if (is_among(function->params[p].kind, "path,oflags,amode,protection,mapflags") ||
                is_among(function->params[p].name, "length,offset,target"))
                params[f] |= param_bit((int)p);
    }
    return params;
}

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    struct event_collector *collector = data;
    const rondo_call *call = calls->call;
    if (collector->stream != 1 + call->stream) {
        collector->stream = 1 + call->stream;
        collector->position = 0;
        collector->bound = 0;
    }
    size_t process = call->process == NULL ? 0 : call->process->index;
    const struct call_bounds *bounds = &collector->bounds[process];
    if (bounds->count > 1 && call->thread == 0) {
        while (collector->bound + 1 < bounds->count &&
               visit_compare(visit, collector->position, bounds->items[collector->bound + 1].position) >= 0)
            collector->bound++;
        visit_watch(visit, &collector->position_logged, &collector->position, 1);
        collector->position++;
    }
    calls->notes[NOTE_PROCESS] = (int64_t)process;
    calls->notes[NOTE_BOUND] = call->thread == 0 ? (int64_t)collector->bound : -1;
    return call->file != NULL && !call->failed && concerns_flow(facts_of(collector->analysis, call));
}

static uint64_t host_of(struct event_collector *collector, struct like_ranks ranks)
{
    if (collector->hosts.first_rank == ranks.ranks[0] && collector->hosts.count == ranks.count)
        return collector->hosts.host;
    uint64_t host = 0;
    for (size_t i = 0; i < ranks.count && host != MANY_HOSTS; i++) {
        const char *name = rondo_cursor_seek(collector->host_cursor, ranks.ranks[i])
                               ? rondo_cursor_host(collector->host_cursor)
                               : NULL;
        uint64_t own = name == NULL || *name == '\0' ? MANY_HOSTS : hash_bytes(name, strlen(name), 0) / 2 + 1;
        host = i == 0 || own == host ? own : MANY_HOSTS;
    }
    collector->hosts.first_rank = ranks.ranks[0];
    collector->hosts.count = ranks.count;
    return collector->hosts.host = host;
}

static void add_to_event(struct file_event *sum, const struct file_event *event)
{
    sum->start = fmin(sum->start, event->start);
    sum->end = fmax(sum->end, event->end);
    sum->bytes += event->bytes;
    sum->printed += event->printed;
    sum->seconds += event->seconds;
    sum->extent = fmax(sum->extent, event->extent);
    sum->host = sum->host == event->host ? sum->host : MANY_HOSTS;
}

/* `when` tells apart events that must not be joined, because another step may have replaced the file between them. */
static void add_event(struct event_collector *collector, struct file_event event, uint64_t when)
{
    struct arena *arena = collector->flow->arena;
    struct string_entry *path = string_table_add(&collector->paths, event.path);
    uint64_t *changes = ITEM_OF(path, uint64_t);
    uint64_t key =
        hash_pair(hash_pair(hash_pair(path->index, *changes), when),
                  (uint64_t)arena_ref(arena, event.step) << 8 | event.action << 3 | event.layer << 1 | event.is_mapped);
    uint64_t known = event.action <= ACTION_CREATE ? table_get(arena, &collector->open_events, key) : 0;
    if (known != 0) {
        add_to_event(&VECTOR_ITEMS(arena, &collector->events, struct file_event)[known - 1], &event);
        return;
    }
    event.path = path->text;
    if (event.other != NULL) {
        struct string_entry *other = string_table_add(&collector->paths, event.other);
        event.other = other->text;
        ++*ITEM_OF(other, uint64_t);
    }
    *VECTOR_PUSH(arena, &collector->events, struct file_event) = event;
    if (event.action <= ACTION_CREATE)
        table_put(arena, &collector->open_events, key, collector->events.count);
    else
        ++*changes;
}

static void add_modules(struct event_collector *collector, const rondo_call *call, struct file_event event)
{
    if (collector->step_of_token[call->token] == event.step || call->site == NULL)
        return;
    collector->step_of_token[call->token] = event.step;
    event.action = ACTION_RUN;
    event.is_mapped = true;
    event.end = event.start;
    for (size_t i = 0; i < call->site->frame_count; i++) {
        event.path = call->site->frames[i].module->path;
        add_event(collector, event, 0);
    }
}

static void measure(const struct like_calls *calls, struct file_event *event)
{
    const rondo_call *call = calls->call;
    const rondo_arg *length = call->function->moves_data ? NULL : arg_named(call, "length");
    int64_t least, offset = call->offset;
    double size = length != NULL ? (double)length->value : (double)calls->bytes;
    event->is_mapped = role_is(call, "map");
    if (event->is_mapped)
        offset = arg_named(call, "offset") != NULL ? arg_named(call, "offset")->value : 0;
    else if (offset >= 0)
        like_calls_offsets(calls, &least, &offset);
    event->bytes = size * (double)like_calls_total(calls);
    event->seconds = calls->seconds * (double)like_calls_total(calls) / (double)event->step->ranks;
    event->extent = event->action == ACTION_RESIZE ? size : offset < 0 ? 0 : (double)offset + size;
}

static void add(const struct like_calls *calls, void *data)
{
    struct event_collector *collector = data;
    const struct set_member *member = collector->member;
    const rondo_call *call = calls->call;
    const struct call_bounds *bounds = &collector->bounds[calls->notes[NOTE_PROCESS]];
    const struct call_bound *bound =
        calls->notes[NOTE_BOUND] < 0 ? &bounds->of_process : &bounds->items[calls->notes[NOTE_BOUND]];
    enum layer layer = facts_of(collector->analysis, call)->layer;
    struct file_event event = {.layer = layer_is_library(layer) ? FLOW_LIBRARY
                                        : layer == LAYER_MPIIO  ? FLOW_MPIIO
                                                                : FLOW_SYSTEM,
                               .is_of_rank = !member->info->is_process_tree,
                               .path = call->file,
                               .step =
                                   step_of_process(collector->flow, member,
                                                   rondo_process_at(member->trace, (size_t)calls->notes[NOTE_PROCESS])),
                               .rank = call->rank,
                               .host = host_of(collector, calls->ranks),
                               .start = member->offset + time_within(bound, calls->start),
                               .end = member->offset + time_within(bound, like_calls_end(calls))};
    /* A job's estimates may run past its end, into the step that follows. */
    if (!member->info->is_process_tree && !member->info->has_late_calls) {
        event.start = fmin(event.start, member->offset + member->info->seconds);
        event.end = fmin(event.end, member->offset + member->info->seconds);
    }
    add_modules(collector, call, event);
    event.action = action_of(call);
    if (event.action == ACTION_NONE)
        return;
    measure(calls, &event);
    int64_t slot = call->args[facts_of(collector->analysis, call)->file].value;
    if (layer == LAYER_STDIO && event.action == ACTION_WRITE && (slot == STDOUT_FILENO || slot == STDERR_FILENO))
        event.printed = event.bytes;
    if (event.action == ACTION_RENAME || event.action == ACTION_LINK)
        event.other = second_path(call);
    if (event.action == ACTION_SYMLINK)
        event.other = arg_of_kind(call, "text")->text;
    if (event.action >= ACTION_RENAME && event.other == NULL)
        return;
    double part = ratio_of(event.start - member->offset, member->info->seconds) * TIME_PARTS;
    add_event(collector, event, hash_pair((uint64_t)calls->notes[NOTE_BOUND], (uint64_t)fmin(part, 2 * TIME_PARTS)));
}

static void collect_from(struct analysis *analysis, const struct set_member *member, void *data)
{
    struct event_collector *collector = data;
    bool is_tree = member->info->is_process_tree;
    collector->analysis = analysis;
    collector->member = member;
    collector->bounds = call_bounds_find(&analysis->lasting, member->trace);
    collector->step_of_token =
        (const struct flow_step **)arena_array(&analysis->lasting, rondo_index_count(member->trace), sizeof(void *));
    collector->host_cursor = analysis_open_cursor(analysis);
    collector->hosts.count = collector->stream = collector->position_logged = 0;
    struct pass pass = {{wanted_params(analysis, is_tree), .has_starts = true, .counts_tracer_time = true},
                        .follow = follow,
                        .add = add,
                        .context = collector};
    if (!is_tree)
        analysis_visit(analysis, pass);
    /* Like processes are not taken together, since they may be different steps. */
    for (int64_t rank = -1; is_tree && analysis_next_rank(analysis, &rank);)
        analysis_visit_rank(analysis, pass, rank);
}

static int earlier_first(const void *left, const void *right)
{
    return compare_descending(((const struct file_event *)right)->start, ((const struct file_event *)left)->start);
}

struct vector file_events_collect(struct flow *flow)
{
    struct event_collector collector = {flow, .paths = STRING_TABLE_OF(flow->arena, uint64_t)};
    for (size_t m = 0; m < flow->set->count; m++)
        analyze_member(flow->analysis, flow->set, &flow->set->members[m], collect_from, &collector);
    sort_items(flow->arena, VECTOR_ITEMS(flow->arena, &collector.events, struct file_event), collector.events.count,
               sizeof(struct file_event), earlier_first);
    return collector.events;
}
