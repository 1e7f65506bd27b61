#include "model/outline/call_order.h"

#include "model/visit/visitor.h"

#include <stdlib.h>

/* This keeps the order within 64 MB, and the time to read it near a second. */
enum { MOST_WALKED = 16000000 };

struct order_reader {
    struct call_order *order;
    struct profile *profile;
    struct symbol_profile **tokens; /* by entity; NULL unless it is shown */
    struct table known;
    struct vector calls;
};

static bool follow(struct visit *visit, struct like_calls *calls, void *context)
{
    (void)visit;
    const struct order_reader *reader = context;
    return calls->call->thread == reader->profile->view->thread && reader->tokens[calls->call->token] != NULL;
}

/* Sizes that agree in their first four bits share a mean. */
static uint64_t size_class(uint64_t bytes)
{
    unsigned dropped = bytes < 16 ? 0 : bit_length(bytes) - 4;
    return bytes >> dropped << dropped;
}

static void add(const struct like_calls *calls, void *context)
{
    struct order_reader *reader = context;
    struct call_order *order = reader->order;
    struct arena *arena = &reader->profile->view->arena;
    uint64_t key = hash_pair(hash_pair(calls->call->token, calls->count), size_class(calls->bytes));
    ref known = (ref)table_get(arena, &reader->known, key);
    if (known == 0) {
        struct ordered_call call = {reader->tokens[calls->call->token], .count = (double)calls->count, .key = key};
        table_put(arena, &reader->known, key, known = arena_ref(arena, arena_copy(arena, &call, sizeof call)));
        *VECTOR_PUSH(arena, &reader->calls, ref) = known;
    }
    struct ordered_call *call = arena_at(arena, known);
    double bytes = (double)calls->bytes;
    add_sizes(&call->sizes, call->entries++ == 0, (struct sizes){bytes, bytes, bytes}, call->count);
    if (order->count == order->room) {
        ref *longer = realloc(order->entries, (2 * order->room + 1024) * sizeof *longer);
        if (longer == NULL)
            arena_fail(arena, ARENA_NO_MEMORY);
        order->entries = longer;
        order->room = 2 * order->room + 1024;
    }
    order->entries[order->count++] = known;
}

static void close_visit(struct call_order *order)
{
    visit_close(order->visit);
    rondo_cursor_close(order->cursor);
    order->visit = NULL;
    order->cursor = NULL;
}

void call_order_read(struct call_order *order, struct profile *profile)
{
    const rondo_trace *trace = profile->view->trace;
    struct arena *arena = &profile->view->arena;
    struct order_reader reader = {order, profile,
                                  .tokens = arena_array(arena, trace->calls.entity_count, sizeof(void *))};
    for (size_t i = 0; i < profile->stream_symbol_count; i++)
        if (profile->stream_symbols[i]->is_shown)
            reader.tokens[profile->stream_symbols[i]->entity] = profile->stream_symbols[i];
    struct pass pass = {{ARENA_NEW(arena, uint32_t, trace->function_count + 1), .files = FILES_OF_ANY},
                        .follow = follow,
                        .add = add,
                        .context = &reader};
    call_order_close(order);
    order->cursor = rondo_cursor_open(trace, NULL);
    if (order->cursor != NULL)
        order->visit = visit_open(order->cursor, (struct visit_options){.most_walked = MOST_WALKED});
    order->is_known = order->visit != NULL && visit_rank(order->visit, &pass, profile->view->rank);
    close_visit(order);
    for (size_t i = 0; i < reader.calls.count; i++) {
        struct ordered_call *call = arena_at(arena, VECTOR_ITEMS(arena, &reader.calls, ref)[i]);
        call->sizes.total /= call->entries;
    }
}

void call_order_close(struct call_order *order)
{
    close_visit(order);
    free(order->entries);
    order->entries = NULL;
    order->count = order->room = 0;
    order->is_known = false;
}
