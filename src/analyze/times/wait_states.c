#include "analyze/times/wait_states.h"

#include "base/sort.h"
#include "model/events/events.h"
#include "model/polls.h"

#include <math.h>

const char *const WAIT_STATE_NAMES[WAIT_STATE_KINDS] = {"late sender", "late receiver", "late to collective"};

/* What a call does for one message or collective operation. */
enum role { SENDS = 1, RELEASES = 2, POSTS = 4, RECEIVES = 8, ENTERS = 16, LEAVES = 32 };

/* Up to this share of the messages and collective calls may lack their identity or their partner. */
static const double MOST_UNMATCHED = 0.05;

/* More calls than this would take over 8 GB. */
enum { MOST_MATCHED_CALLS = 50000000 };

static const uint64_t KEY_OF_FINALIZE = 1;

struct link {
    uint64_t key; /* of the message or operation; 0 if it is unknown */
    double enter;
    uint32_t call, roles;
};

/* An array that grows in place in an arena of its own, since these two take most of the memory. */
struct list {
    struct arena arena;
    void *items;
    size_t count;
};

struct matcher {
    struct analysis *analysis;
    const struct call_kind *kinds;
    const struct job_survey *survey;
    struct list *calls, *links; /* only the first process fills them */
    bool has_too_many;
};

struct buffered_send {
    uint64_t key, comm;
    int64_t flush; /* the slot of the request that is flushing it, or -1 */
};

/* Reads one rank. */
struct scanner {
    struct buffer *out;
    struct arena *arena;
    struct vector links;              /* of the current call */
    struct table collectives;         /* by request slot: the key of a non-blocking collective */
    struct table persistent_buffered; /* the slots of MPI_Bsend_init's requests */
    struct vector buffered;           /* the sends that no flush has waited for */
    struct table flushes;             /* the slots of the flushes that are under way */
    int thread;
    bool starts_thread;
    double spin_start, spin_end, spin_gaps, spins; /* of the failed polls before the current call */
};

static void add_link(struct scanner *scanner, uint64_t key, unsigned roles)
{
    *VECTOR_PUSH(scanner->arena, &scanner->links, struct link) = (struct link){key, .roles = roles};
}

static uint64_t key_of(const rondo_message *message)
{
    return message->number < 0 ? 0 : hash_pair(message->channel, (uint64_t)message->number);
}

static void link_messages(struct scanner *scanner, const rondo_event *event)
{
    static const unsigned ROLES[] = {
        [RONDO_SENT] = SENDS,        [RONDO_RELEASED] = RELEASES, [RONDO_POSTED] = POSTS,
        [RONDO_RECEIVED] = RECEIVES, [RONDO_CANCELLED] = 0,       [RONDO_PROBED] = RECEIVES};
    for (const rondo_message *message = event->messages; message != NULL; message = message->next) {
        unsigned roles = ROLES[message->step];
        if (message->request < 0 && message->step != RONDO_PROBED)
            roles |= roles == SENDS ? RELEASES : POSTS;
        if (message->step != RONDO_CANCELLED)
            add_link(scanner, key_of(message), roles);
    }
}

static void link_collectives(struct scanner *scanner, const struct facts *facts, const struct call_kind *kind,
                             const rondo_event *event)
{
    const rondo_call *call = event->call;
    if (kind->wait == WAIT_FINALIZE) {
        add_link(scanner, KEY_OF_FINALIZE, ENTERS | LEAVES);
    } else if (facts->is_collective && layer_is_mpi(facts->layer) && !call->failed &&
               !(facts->flags & CALL_PERSISTENT)) {
        uint64_t key = event->collective < 0 ? 0 : hash_pair(event->comm, ~(uint64_t)event->collective);
        add_link(scanner, key, facts->request < 0 ? ENTERS | LEAVES : ENTERS);
        if (facts->request >= 0 && key != 0) {
            table_remove(scanner->arena, &scanner->collectives, (uint64_t)call->args[facts->request].value);
            table_put(scanner->arena, &scanner->collectives, (uint64_t)call->args[facts->request].value, key);
        }
    }
    for (size_t i = 0; facts->traffic == TRAFFIC_COMPLETE && i < length_of(call, facts->completions); i++) {
        uint64_t slot = (uint64_t)call->args[facts->completions].items[i * COMPLETION_ITEMS + COMPLETION_SLOT];
        if (table_get(scanner->arena, &scanner->collectives, slot) != 0) {
            add_link(scanner, table_get(scanner->arena, &scanner->collectives, slot), LEAVES);
            table_remove(scanner->arena, &scanner->collectives, slot);
        }
    }
}

static void note_buffered_sends(struct scanner *scanner, const struct facts *facts, const rondo_event *event)
{
    uint64_t slot = (uint64_t)value_or(event->call, facts->request, -1);
    if (facts->traffic == TRAFFIC_PREPARE && (facts->flags & CALL_BUFFERED))
        table_put(scanner->arena, &scanner->persistent_buffered, slot, true);
    else if (facts->traffic == TRAFFIC_PREPARE)
        table_remove(scanner->arena, &scanner->persistent_buffered, slot);
    for (const rondo_message *message = event->messages; message != NULL; message = message->next)
        if (message->step == RONDO_SENT && key_of(message) != 0 &&
            ((facts->flags & CALL_BUFFERED) ||
             (facts->traffic == TRAFFIC_START &&
              table_get(scanner->arena, &scanner->persistent_buffered, (uint64_t)message->request))))
            *VECTOR_PUSH(scanner->arena, &scanner->buffered, struct buffered_send) =
                (struct buffered_send){key_of(message), message->comm, -1};
}

/* The current call waits for the sends that the flush in this slot has claimed. */
static void end_flush(struct scanner *scanner, int64_t slot)
{
    struct buffered_send *sends = VECTOR_ITEMS(scanner->arena, &scanner->buffered, struct buffered_send);
    size_t kept = 0;
    for (size_t i = 0; i < scanner->buffered.count; i++) {
        if (sends[i].flush == slot)
            add_link(scanner, sends[i].key, RELEASES);
        else
            sends[kept++] = sends[i];
    }
    scanner->buffered.count = kept;
}

/* A buffered send waits for its receiver only in a later flush or detach. One of a communicator's buffer claims the
 * sends on that communicator, and any other claims all. */
static void link_flushes(struct scanner *scanner, const struct facts *facts, const rondo_event *event)
{
    const rondo_call *call = event->call;
    if ((facts->flags & CALL_FLUSHES) && !call->failed) {
        int64_t slot = value_or(call, facts->request, INT64_MAX);
        struct buffered_send *sends = VECTOR_ITEMS(scanner->arena, &scanner->buffered, struct buffered_send);
        for (size_t i = 0; i < scanner->buffered.count; i++)
            if (sends[i].flush < 0 && (facts->comm < 0 || sends[i].comm == event->comm))
                sends[i].flush = slot;
        if (facts->request < 0)
            end_flush(scanner, slot);
        else
            table_put(scanner->arena, &scanner->flushes, (uint64_t)slot, true);
    }
    for (size_t i = 0; facts->traffic == TRAFFIC_COMPLETE && i < length_of(call, facts->completions); i++) {
        int64_t slot = call->args[facts->completions].items[i * COMPLETION_ITEMS + COMPLETION_SLOT];
        if (table_get(scanner->arena, &scanner->flushes, (uint64_t)slot) != 0) {
            table_remove(scanner->arena, &scanner->flushes, (uint64_t)slot);
            end_flush(scanner, slot);
        }
    }
}

/* Returns when the call began to wait. A poll that succeeds did so with the failed polls before it. */
static double follow_polls(struct scanner *scanner, const struct call_kind *kind, const rondo_call *call)
{
    if (kind->wait != WAIT_POLL) {
        scanner->spins = 0;
        return call->start;
    }
    scanner->spin_gaps = scanner->spins == 0 ? 0 : scanner->spin_gaps + call->start - scanner->spin_end;
    scanner->spin_start = scanner->spins == 0 ? call->start : scanner->spin_start;
    scanner->spin_end = call->start + call->seconds;
    bool spins = scanner->spin_gaps <= LONGEST_SPIN * scanner->spins;
    scanner->spins = poll_found_nothing(call, kind->answer) ? scanner->spins + 1 : 0;
    return spins ? scanner->spin_start : call->start;
}

static void write_call(struct scanner *scanner, const rondo_call *call, uint64_t position, double enter)
{
    const double times[] = {enter, call->start + call->seconds};
    write_unsigned(scanner->out, position << 1 | scanner->starts_thread);
    write_unsigned(scanner->out, call->token);
    write_bytes(scanner->out, times, sizeof times);
    write_unsigned(scanner->out, scanner->links.count);
    for (size_t i = 0; i < scanner->links.count; i++) {
        const struct link *link = &VECTOR_ITEMS(scanner->arena, &scanner->links, struct link)[i];
        write_bytes(scanner->out, &link->key, sizeof link->key);
        write_unsigned(scanner->out, link->roles);
    }
    scanner->starts_thread = false;
}

static void scan(struct analysis *analysis, int64_t rank, struct buffer *out, void *data)
{
    const struct matcher *matcher = data;
    struct scanner scanner = {out, &analysis->arena, .thread = -1};
    struct events *events = events_open(analysis, rank, NEEDS_MATCHES);
    uint64_t position = 0;
    for (const rondo_event *event; (event = events_step(events)) != NULL; position++) {
        const rondo_call *call = event->call;
        const struct call_kind *kind = &matcher->kinds[call->function->index];
        if (call->thread != scanner.thread) {
            scanner.thread = call->thread;
            scanner.starts_thread = true;
            scanner.spins = 0;
        }
        double enter = follow_polls(&scanner, kind, call);
        scanner.links.count = 0;
        link_messages(&scanner, event);
        link_collectives(&scanner, facts_of(analysis, call), kind, event);
        note_buffered_sends(&scanner, facts_of(analysis, call), event);
        link_flushes(&scanner, facts_of(analysis, call), event);
        if (scanner.links.count > 0 && call->is_timed)
            write_call(&scanner, call, position, enter);
    }
}

static void close_arena(void *arena)
{
    arena_close(arena);
}

static struct list *list_open(struct analysis *analysis)
{
    struct list *list = ARENA_NEW(&analysis->lasting, struct list, 1);
    analysis_defer(analysis, close_arena, &list->arena);
    if (!arena_open(&list->arena, false))
        arena_fail(&analysis->lasting, ARENA_NO_MEMORY);
    return list;
}

static void *list_add(struct analysis *analysis, struct list *list, size_t size)
{
    if (!arena_ensure(&list->arena, size))
        arena_fail(&analysis->lasting, ARENA_NO_MEMORY);
    void *item = arena_array(&list->arena, 1, size);
    list->items = list->count++ == 0 ? item : list->items;
    return item;
}

static void read_into(struct input *in, void *value, size_t size)
{
    memcpy(value, read_bytes(in, size).data, size);
}

static void merge(struct analysis *analysis, int64_t rank, struct input *in, void *data)
{
    struct matcher *matcher = data;
    for (struct matched_call call = {.rank = (uint32_t)rank}; in->at < in->end && !matcher->has_too_many;) {
        uint64_t head = read_unsigned(in);
        matcher->has_too_many = matcher->calls->count == MOST_MATCHED_CALLS;
        call.position = head >> 1;
        call.thread_start = head & 1 ? (uint32_t)matcher->calls->count : call.thread_start;
        call.phase = head & 1 ? 0 : matcher->survey->tokens[call.token].ends_phase ? 1 + call.token : call.phase;
        call.token = (uint32_t)read_unsigned(in);
        read_into(in, &call.enter, sizeof call.enter);
        read_into(in, &call.exit, sizeof call.exit);
        if (matcher->survey->tokens[call.token].kind->wait == WAIT_FINALIZE)
            call.exit = fmax(call.exit, analysis->info->seconds);
        for (uint64_t links = read_unsigned(in); links > 0; links--) {
            struct link *link = list_add(analysis, matcher->links, sizeof *link);
            *link = (struct link){.enter = call.enter, (uint32_t)matcher->calls->count};
            read_into(in, &link->key, sizeof link->key);
            link->roles = (uint32_t)read_unsigned(in);
        }
        *(struct matched_call *)list_add(analysis, matcher->calls, sizeof call) = call;
    }
}

/* Among the links of one operation, the members' entries come first. */
static int by_key_and_time(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    if (a->key != b->key || (a->roles & ENTERS) != (b->roles & ENTERS))
        return a->key != b->key ? compare_numbers(a->key, b->key)
                                : compare_numbers(b->roles & ENTERS, a->roles & ENTERS);
    return compare_descending(b->enter, a->enter);
}

/* What is left of the error between two nodes' clocks may put a cause after the end of the call that waited for it. */
static void wait_for(struct matched_call *calls, uint32_t waiting, uint32_t late, enum wait_state_kind kind)
{
    struct matched_call *call = &calls[waiting];
    double until = fmin(calls[late].enter, call->exit);
    if (calls[late].thread_start == call->thread_start || until <= fmax(call->enter, call->until))
        return;
    call->until = until;
    call->late = late;
    call->kind = kind;
}

/* A long message moves only while both ranks are in MPI. So one end also waits if the other, which has begun the
 * transfer, is outside MPI until it comes to complete it. */
static bool waits_for_progress(const struct matched_call *calls, uint32_t waiting, uint32_t other)
{
    return calls[other].enter < calls[waiting].exit && other > calls[other].thread_start &&
           calls[other - 1].exit <= calls[waiting].enter;
}

/* Returns whether the message has both its ends. */
static bool match_message(struct matched_call *calls, const struct link *first, const struct link *end)
{
    unsigned roles = 0;
    for (const struct link *own = first; own < end; own++) {
        roles |= own->roles;
        for (const struct link *other = first; other < end && other < first + 8; other++) {
            bool progresses = waits_for_progress(calls, own->call, other->call);
            if ((own->roles & RECEIVES) && ((other->roles & SENDS) || ((other->roles & RELEASES) && progresses)))
                wait_for(calls, own->call, other->call, LATE_SENDER);
            else if ((own->roles & RELEASES) && other->enter < calls[own->call].exit &&
                     ((other->roles & POSTS) || ((other->roles & RECEIVES) && progresses)))
                wait_for(calls, own->call, other->call, LATE_RECEIVER);
        }
    }
    return (roles & SENDS) || !(roles & RECEIVES);
}

/* A member waits for the last one that entered before it left. Where all wait for all, that is the very last. */
static void match_collective(const struct matcher *matcher, struct matched_call *calls, const struct link *first,
                             const struct link *end)
{
    for (const struct link *own = first; own < end; own++) {
        const struct matched_call *call = &calls[own->call];
        bool waits_for_all = matcher->survey->tokens[call->token].kind->synchronizes;
        size_t after = FIRST_INDEX_WHERE(i, 0, (size_t)(end - first),
                                         !(first[i].roles & ENTERS) || (!waits_for_all && first[i].enter > call->exit));
        if ((own->roles & LEAVES) && after > 0)
            wait_for(calls, own->call, first[after - 1].call, LATE_TO_COLLECTIVE);
    }
}

/* Returns whether enough of the calls have a partner. */
static bool match_all(const struct matcher *matcher, struct matched_call *calls)
{
    struct analysis *analysis = matcher->analysis;
    struct link *links = matcher->links->items, *end = links + matcher->links->count;
    double unmatched = 0;
    arena_reset(&analysis->arena);
    sort_items(&analysis->arena, links, matcher->links->count, sizeof *links, by_key_and_time);
    arena_release(&analysis->arena);
    for (const struct link *first = links, *next = links; first < end; first = next) {
        while (next < end && next->key == first->key)
            next++;
        if (first->key != 0 && (first->roles & (ENTERS | LEAVES)))
            match_collective(matcher, calls, first, next);
        else if (first->key == 0 || !match_message(calls, first, next))
            unmatched += (double)(next - first);
    }
    return unmatched <= MOST_UNMATCHED * (double)matcher->links->count;
}

struct wait_states *wait_states_find(struct analysis *analysis, const struct job_survey *survey)
{
    struct matcher matcher = {analysis, call_kinds_gather(analysis), survey, list_open(analysis), list_open(analysis),
                              false};
    if (!analysis_distribute(analysis, &(struct rank_task){scan, merge, .data = &matcher}) || matcher.calls->count == 0)
        return NULL;
    struct wait_states *states = ARENA_NEW(&analysis->lasting, struct wait_states, 1);
    states->count = matcher.calls->count;
    states->calls = matcher.calls->items;
    bool is_matched = !matcher.has_too_many && match_all(&matcher, states->calls);
    arena_release(&matcher.links->arena);
    if (!is_matched) {
        arena_release(&matcher.calls->arena);
        return NULL;
    }
    root_causes_find(analysis, states, survey);
    critical_path_find(analysis, states, survey);
    return states;
}
