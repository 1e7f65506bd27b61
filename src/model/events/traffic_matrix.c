#include "model/events/traffic_matrix.h"

#include "format/reader/open_trace.h"
#include "model/events/events.h"

#include <math.h>

/* What the current rank sends to one peer. */
struct flow {
    int64_t peer;
    struct traffic_cell sent;
};

struct matrix_builder {
    struct analysis *analysis;
    size_t groups;
    struct traffic_cell *cells;
    uint32_t *params;
    struct traffic_totals all, own; /* only their sizes */
    struct vector flows;
    struct table places;   /* by peer: 1 + its place in `flows` */
    bool numbers_as_world; /* so far, all its communicators number their ranks as MPI_COMM_WORLD does */
};

static bool is_like_world(const struct comm *comm, int64_t ranks)
{
    return comm != NULL && comm->size == ranks && comm->run_count == 1 && comm_member(comm, 0) == 0;
}

static size_t size_of(double bytes)
{
    size_t size = 0;
    while (size + 1 < MESSAGE_SIZES && bytes > largest_message_of(size))
        size++;
    return size;
}

static bool is_sized_collective(const struct facts *facts)
{
    return facts->layer == LAYER_MPI && (facts->classes & RONDO_COLLECTIVE) && facts->function->moves_data &&
           !(facts->flags & CALL_PERSISTENT);
}

static void add_messages(const rondo_event *event, void *data)
{
    struct matrix_builder *builder = data;
    struct arena *arena = &builder->analysis->arena;
    int64_t ranks = builder->analysis->info->ranks;
    double count = (double)event->count;
    if (is_sized_collective(facts_of(builder->analysis, event->call)) && !event->call->failed)
        builder->own.collectives[size_of((double)event->bytes / count)] += count;
    for (const rondo_message *message = event->messages; message != NULL; message = message->next) {
        if (message->step != RONDO_SENT)
            continue;
        builder->own.messages[size_of((double)message->bytes / count)] += count;
        builder->numbers_as_world &= is_like_world(((const struct message *)message)->comm, ranks);
        if (message->peer < 0 || message->peer >= ranks)
            continue;
        uint64_t place = table_get(arena, &builder->places, (uint64_t)message->peer);
        if (place == 0) {
            *VECTOR_PUSH(arena, &builder->flows, struct flow) = (struct flow){message->peer, {0, 0}};
            table_put(arena, &builder->places, (uint64_t)message->peer, place = builder->flows.count);
        }
        struct traffic_cell *sent = &VECTOR_ITEMS(arena, &builder->flows, struct flow)[place - 1].sent;
        sent->messages += count;
        sent->bytes += fmax(0, (double)message->bytes);
    }
}

/* Reads the first of some like ranks. The others send as much to peers at the same distances, if those are distances
 * in the world. Returns how many ranks it has added. */
static size_t add_ranks(struct matrix_builder *builder, struct like_ranks like)
{
    struct analysis *analysis = builder->analysis;
    int64_t ranks = analysis->info->ranks;
    arena_reset(&analysis->arena);
    builder->flows = (struct vector){0};
    builder->places = (struct table){0};
    builder->numbers_as_world = true;
    builder->own = (struct traffic_totals){0};
    events_visit_loops(analysis, like.ranks[0], NEEDS_MESSAGES, builder->params, add_messages, builder);
    const struct flow *flows = VECTOR_ITEMS(&analysis->arena, &builder->flows, struct flow);
    size_t count = builder->numbers_as_world ? like.count : 1;
    for (size_t size = 0; size < MESSAGE_SIZES; size++) {
        builder->all.messages[size] += (double)count * builder->own.messages[size];
        builder->all.collectives[size] += (double)count * builder->own.collectives[size];
    }
    for (size_t i = 0; i < count; i++) {
        struct traffic_cell *row =
            &builder->cells[group_of_rank(like.ranks[i], ranks, builder->groups) * builder->groups];
        for (const struct flow *flow = flows; flow < flows + builder->flows.count; flow++) {
            int64_t peer = flow->peer + like.ranks[i] - like.ranks[0];
            struct traffic_cell *cell = &row[group_of_rank(peer < ranks ? peer : peer - ranks, ranks, builder->groups)];
            cell->messages += flow->sent.messages;
            cell->bytes += flow->sent.bytes;
        }
    }
    return count;
}

/* Besides the sends, like ranks must agree in the calls that make their communicators and requests. */
static uint32_t params_to_agree_in(const struct facts *facts, uint32_t of_sends)
{
    if (facts->made >= 0)
        return param_bit(facts->made) | param_bit(facts->members);
    if (facts->traffic == TRAFFIC_PREPARE)
        return messages_params(facts) | param_bit(facts->request) | param_bit(facts->shortfall);
    return of_sends;
}

struct traffic_totals traffic_add_up(struct analysis *analysis, size_t groups)
{
    size_t functions = rondo_function_count(analysis->trace);
    struct matrix_builder builder = {analysis, groups,
                                     ARENA_NEW(&analysis->lasting, struct traffic_cell, groups * groups),
                                     .params = ARENA_NEW(&analysis->lasting, uint32_t, functions + 1)};
    uint32_t *agreed = ARENA_NEW(&analysis->lasting, uint32_t, functions + 1);
    bool may_send = false;
    for (size_t i = 0; i < functions; i++) {
        const struct facts *facts = &analysis->facts[i];
        bool sends = facts->traffic == TRAFFIC_START || (facts->traffic == TRAFFIC_TRANSFER && facts->dest >= 0);
        uint32_t sizes = analysis->trace->functions[i].summed;
        builder.params[i] = sends                        ? events_peer_params(facts) | sizes
                            : is_sized_collective(facts) ? sizes
                                                         : RONDO_LEAVE_OUT;
        agreed[i] = params_to_agree_in(facts, builder.params[i]);
        may_send |= builder.params[i] != RONDO_LEAVE_OUT && facts->is_admitted && !analysis->filter->has_pattern;
    }
    builder.all.cells = builder.cells;
    if (!may_send)
        return builder.all;
    struct rank_classes classes = analysis_rank_classes(
        analysis, (struct visit_needs){agreed, .files = FILES_OF_ANY, .has_peer_distances = true});
    analysis->calls = 0;
    for (size_t c = 0; c < classes.count; c++) {
        struct like_ranks like = rank_class_at(&classes, c);
        for (size_t done = 0; done < like.count;)
            done += add_ranks(&builder, (struct like_ranks){like.ranks + done, like.count - done});
    }
    progress_clear(&analysis->progress);
    return builder.all;
}
