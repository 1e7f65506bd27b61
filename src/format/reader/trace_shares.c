/* An own part is empty, or a zstd frame with a list of items, each a key and some bytes. An even key is twice the
 * number of a form, which the common part has in that form's place. An odd key is 1 + twice a stream, and the bytes are
 * its exact times. */
#include "format/trace_shares.h"

#include "compress/coding/coded_form.h"
#include "compress/series_walk.h"
#include "format/reader/stream_view.h"

#include <zstd.h>

enum {
    SMALLEST_DIVIDED_FILE = 32 << 10,
    SMALLEST_OWN_FORM = 24,
    MOST_OWNERS = 8, /* a form that more streams have is common */
};

struct divider {
    struct arena *arena;
    struct calls_section calls;
    struct buffer **of_stream; /* the own part of each stream's rank */
    uint64_t forms;
};

static bool is_long(const struct variant *variant)
{
    return variant->whole && variant->form.size >= SMALLEST_OWN_FORM;
}

static void add_item(struct buffer *own, uint64_t key, struct slice bytes)
{
    write_unsigned(own, key);
    write_slice(own, bytes);
}

static void divide_field(struct divider *divider, struct field *field)
{
    struct arena *arena = divider->arena;
    bool has_long = false;
    for (size_t v = 0; v < field->variant_count; v++)
        has_long |= is_long(&field->variants[v]);
    if (!has_long)
        return;
    struct series choice = series_parse(arena, field->choice);
    uint64_t *members = ARENA_NEW(arena, uint64_t, field->variant_count + 1), streams = divider->calls.streams;
    series_count_values(arena, &choice, (struct series_range){0, streams, 0}, 1, members, field->variant_count + 1);
    bool *is_own = ARENA_NEW(arena, bool, field->variant_count + 1);
    for (size_t v = 1; v <= field->variant_count; v++)
        is_own[v] = is_long(&field->variants[v - 1]) && members[v] <= MOST_OWNERS && members[v] < streams;

    struct series_reader reader;
    series_read(arena, &choice, &reader);
    for (uint64_t stream = 0, end; stream < streams; stream = end) {
        end = stream + series_next_equal(&reader, streams - stream);
        for (uint64_t v = (uint64_t)reader.value; is_own[v] && stream < end; stream++)
            add_item(divider->of_stream[stream], 2 * (divider->forms + v), field->variants[v - 1].form);
    }
    for (size_t v = 1; v <= field->variant_count; v++) {
        uint8_t absent[2 + VARINT_MAX] = {0, LAYOUT_ABSENT};
        size_t size = (size_t)(store_varint(absent + 2, divider->forms + v) - absent);
        if (is_own[v])
            field->variants[v - 1].form = (struct slice){arena_copy(arena, absent, size), size};
    }
    divider->forms += field->variant_count;
}

static bool try_to_find_ranks(struct view *view, struct divider *divider, struct buffer *parts)
{
    jmp_buf jump;
    if (!VIEW_TRY(view, jump))
        return false;
    for (uint64_t stream = 0; stream < divider->calls.streams; stream++) {
        view_select(view, stream);
        divider->of_stream[stream] = &parts[view->rank];
    }
    return true;
}

static void find_ranks(struct divider *divider, const rondo_trace *trace, struct buffer *parts)
{
    struct view view;
    divider->of_stream = arena_array(divider->arena, divider->calls.streams, sizeof(void *));
    if (!view_open(&view, trace, NULL))
        arena_fail(divider->arena, ARENA_NO_MEMORY);
    bool found = try_to_find_ranks(&view, divider, parts);
    view_close(&view);
    if (!found)
        arena_fail_damaged(divider->arena);
}

static struct slice compress_part(struct arena *arena, struct slice part)
{
    if (part.size == 0)
        return part;
    uint8_t *frame = arena_array(arena, ZSTD_compressBound(part.size), 1);
    size_t size = ZSTD_compress(frame, ZSTD_compressBound(part.size), part.data, part.size, 1);
    if (ZSTD_isError(size))
        arena_fail(arena, ARENA_NO_MEMORY);
    return (struct slice){frame, size};
}

static struct slice decompress_part(struct arena *arena, struct slice frame)
{
    if (frame.size == 0)
        return frame;
    size_t size = ZSTD_getFrameContentSize(frame.data, frame.size);
    uint8_t *part = arena_array(arena, size, 1);
    if (ZSTD_decompress(part, size, frame.data, frame.size) != size)
        arena_fail_damaged(arena);
    return (struct slice){part, size};
}

struct trace_shares trace_divide(struct arena *arena, const rondo_trace *trace, struct slice file)
{
    size_t ranks = (size_t)trace->info.ranks;
    struct trace_shares shares = {file, ARENA_NEW(arena, struct slice, ranks)};
    if (ranks == 1 || file.size < SMALLEST_DIVIDED_FILE || trace->info.format_version != FORMAT_VERSION)
        return shares;
    /* The open trace will not do, since its tails have been joined to it. */
    struct stored_contents stored = container_decode(arena, file).contents;
    struct divider divider = {.arena = arena, .calls = calls_section_parse(arena, stored.calls)};
    struct buffer *parts = ARENA_NEW(arena, struct buffer, ranks), calls = {.arena = arena}, exact = {.arena = arena};
    for (size_t rank = 0; rank < ranks; rank++)
        parts[rank].arena = arena;
    find_ranks(&divider, trace, parts);
    for (size_t e = 0; e < divider.calls.entity_count; e++) {
        const struct entity *entity = &divider.calls.entities[e];
        for (size_t f = 0; f < entity->field_count && entity->type != ENTITY_STREAMS; f++)
            divide_field(&divider, &entity->fields[f]);
    }
    if (stored.exact.size > 0) {
        struct input input = input_of(arena, stored.exact);
        for (uint64_t stream = 0; stream < divider.calls.streams; stream++) {
            const uint8_t *start = input.at;
            exact_read_record(&input);
            add_item(divider.of_stream[stream], 2 * stream + 1, (struct slice){start, (size_t)(input.at - start)});
        }
        exact_write_none(divider.calls.streams, &exact);
    }
    calls_section_write(&divider.calls, true, &calls);
    shares.common = container_replace(arena, file, buffer_slice(&calls), buffer_slice(&exact));
    for (size_t rank = 0; rank < ranks; rank++)
        shares.own[rank] = compress_part(arena, buffer_slice(&parts[rank]));
    return shares;
}

static void restore_forms(struct arena *arena, struct field *field, const struct table *forms)
{
    for (struct variant *variant = field->variants; variant < field->variants + field->variant_count; variant++) {
        if (!variant_is_coded(variant) || variant->form.data[1] != LAYOUT_ABSENT)
            continue;
        struct input input = input_of(arena, (struct slice){variant->form.data + 2, variant->form.size - 2});
        ref own = (ref)table_get(arena, forms, read_unsigned(&input));
        if (own != 0)
            variant->form = *(const struct slice *)arena_at(arena, own);
    }
}

void trace_add_own_part(rondo_trace *trace, struct slice own)
{
    struct arena *arena = &trace->arena;
    struct table forms = {0};
    for (struct input input = input_of(arena, decompress_part(arena, own)); input.at < input.end;) {
        uint64_t key = read_unsigned(&input);
        struct slice bytes = read_slice(&input);
        struct input record = input_of(arena, bytes);
        if (key % 2 != 0 && (trace->exact == NULL || key / 2 >= trace->first_tail))
            input_damaged(&input);
        if (key % 2 != 0)
            trace->exact[key / 2] = exact_read_record(&record);
        else if (table_get(arena, &forms, key / 2) == 0)
            table_put(arena, &forms, key / 2, arena_ref(arena, arena_copy(arena, &bytes, sizeof bytes)));
    }
    for (size_t e = 0; e < trace->calls.entity_count && forms.count > 0; e++)
        for (size_t f = 0; f < trace->calls.entities[e].field_count; f++)
            if (trace->calls.entities[e].fields[f].variant_count > 0)
                restore_forms(arena, &trace->calls.entities[e].fields[f], &forms);
}
