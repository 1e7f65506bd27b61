/* Prints as JSON what a trace's calls take at each stage of compression. Usage: compression_stages TRACE
 *
 * Flat is every call as varints: its function, its depth, each value and item, and each name. Intra-node is each stream
 * folded and packed by itself. Inter-node is the trace's own calls section. */
#include "compress/stream_field.h"
#include "format/container.h"
#include "format/reader/stream_view.h"

#include <stdlib.h>

static _Noreturn void give_up(const char *reason)
{
    (void)fprintf(stderr, "stages: %s\n", reason);
    exit(1);
}

static uint64_t varint_size(int64_t value)
{
    uint8_t bytes[VARINT_MAX];
    return (uint64_t)(store_varint(bytes, zigzag(value)) - bytes);
}

static uint64_t flat_size(const rondo_call *call)
{
    uint64_t size = varint_size((int64_t)call->function->index) + varint_size(call->depth);
    for (size_t p = 0; p < call->function->param_count; p++) {
        const rondo_arg *arg = &call->args[p];
        size += varint_size(arg->value) + (arg->text == NULL ? 0 : strlen(arg->text));
        for (int64_t i = 0; arg->items != NULL && i < arg->value * (int64_t)call->function->params[p].width; i++)
            size += varint_size(arg->items[i]);
    }
    return size;
}

static uint64_t flat_bytes(const rondo_trace *trace)
{
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    uint64_t bytes = 0, calls = 0;
    for (int64_t rank = 0; cursor != NULL && rondo_cursor_seek(cursor, rank); rank++)
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL; calls++)
            bytes += flat_size(call);
    rondo_cursor_close(cursor);
    if (calls != trace->info.calls)
        give_up("the cursor missed calls");
    return bytes;
}

/* Copies an entity, after all that it refers to, into the section of one stream. Returns 1 + its number there. */
static uint32_t extract(struct view *view, size_t index, struct calls_section *own, uint32_t *numbers)
{
    const struct entity *merged = &view->trace->calls.entities[index];
    if (numbers[index] != 0)
        return numbers[index];
    struct entity entity = *merged;
    entity.refs = ARENA_NEW(&view->arena, uint32_t, entity.ref_count);
    entity.fields = ARENA_NEW(&view->arena, struct field, entity.field_count);
    for (size_t r = 0; r < entity.ref_count; r++)
        entity.refs[r] = extract(view, merged->refs[r], own, numbers) - 1;
    for (size_t f = 0, link; f < entity.field_count; f++) {
        struct slice series = view_stored_series(view, &merged->fields[f], &link);
        entity.fields[f] = field_of_series(&view->arena, series, link == 0 ? 0 : extract(view, link - 1, own, numbers));
    }
    own->entities[own->entity_count++] = entity;
    return numbers[index] = (uint32_t)own->entity_count;
}

static uint64_t stream_bytes(struct view *view, uint64_t stream)
{
    const struct calls_section *merged = &view->trace->calls;
    view_select(view, stream);
    struct calls_section own = {.streams = 1, .entities = ARENA_NEW(&view->arena, struct entity, merged->entity_count)};
    struct buffer out = {.arena = &view->arena};
    extract(view, (size_t)(view->trace->streams - merged->entities), &own,
            ARENA_NEW(&view->arena, uint32_t, merged->entity_count));
    calls_section_write(&own, true, &out);
    return container_compressed_size(&view->arena, buffer_slice(&out), true);
}

static uint64_t intra_node_bytes(const rondo_trace *trace)
{
    static struct view view;
    static jmp_buf jump;
    if (!view_open(&view, trace, NULL) || !VIEW_TRY(&view, jump))
        give_up("cannot take the trace apart");
    uint64_t bytes = 0;
    for (uint64_t stream = 0; stream < trace->calls.streams; stream++)
        bytes += stream_bytes(&view, stream);
    view_close(&view);
    return bytes;
}

int main(int argc, char **argv)
{
    rondo_error error = {"usage: compression_stages TRACE"};
    rondo_trace *trace = argc == 2 ? rondo_open(argv[1], &error) : NULL;
    if (trace == NULL)
        give_up(error.message);
    printf("{\"flat\": %llu, \"intra\": %llu, \"inter\": %llu}\n", (unsigned long long)flat_bytes(trace),
           (unsigned long long)intra_node_bytes(trace), (unsigned long long)trace->info.bytes_calls);
    rondo_close(trace);
    return 0;
}
