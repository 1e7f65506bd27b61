#include "format/reader/stream_view.h"

#include "base/sort.h"
#include "compress/coding/coded_form.h"
#include "compress/name_patterns.h"
#include "compress/series_walk.h"
#include "compress/stream_field.h"
#include "format/reader_limits.h"

#include <stdlib.h>

/* How far a field's choice has been read, which tells a stream's place among the members of its variant. */
struct place {
    struct series choice;
    uint64_t read;
    uint64_t *members;       /* among the streams read, by choice */
    struct series **numbers; /* by variant; parsed on first use */
};

bool view_open(struct view *view, const rondo_trace *trace, struct view *cache_owner)
{
    *view = (struct view){.trace = trace, .cache_owner = cache_owner != NULL ? cache_owner : view};
    if (!arena_open(&view->arena, false) || (cache_owner == NULL && !arena_open(&view->lasting, false))) {
        view_close(view);
        return false;
    }
    view->arena.limit = memory_limit(MEMORY_FOR_STREAM, trace->info.bytes_total);
    view->lasting.limit = memory_limit(MEMORY_FOR_INDEX, trace->info.bytes_total);
    return true;
}

void view_close(struct view *view)
{
    arena_close(&view->arena);
    arena_close(&view->lasting);
}

const char *view_error(const struct view *view)
{
    return view->arena.error != NULL ? view->arena.error : view->cache_owner->lasting.error;
}

static struct place *place_of_field(struct view *view, const struct field *field)
{
    struct arena *arena = &view->cache_owner->lasting;
    ref known = (ref)table_get(arena, &view->cache_owner->places, (uintptr_t)field);
    if (known != 0)
        return arena_at(arena, known);
    struct place *place = ARENA_NEW(arena, struct place, 1);
    place->choice = series_parse(arena, field->choice);
    place->members = ARENA_NEW(arena, uint64_t, field->variant_count + 1);
    place->numbers = arena_array(arena, field->variant_count, sizeof(void *));
    table_put(arena, &view->cache_owner->places, (uintptr_t)field, arena_ref(arena, place));
    return place;
}

/* Returns the number of earlier streams that made the same choice. */
static uint64_t member_index(struct view *view, const struct field *field, struct place *place, uint64_t choice)
{
    if (series_is_constant(&place->choice))
        return view->stream;
    struct series_range between = {smaller(place->read, view->stream), larger(place->read, view->stream), 0};
    series_count_values(&view->arena, &place->choice, between, place->read < view->stream ? 1 : -1, place->members,
                        field->variant_count + 1);
    place->read = view->stream;
    return place->members[choice];
}

/* The selected stream's variant of a field, and its numbers. */
struct member {
    const struct variant *variant;
    const int64_t *numbers;
};

static struct member member_of_field(struct view *view, const struct field *field)
{
    /* Most fields are the same for every stream that has them, and need no place. */
    if (field->variant_count == 1 && variant_is_uniform(&view->arena, field->variants))
        return (struct member){field->variants, variant_first_numbers(&view->arena, field->variants)};
    struct place *place = place_of_field(view, field);
    uint64_t choice = (uint64_t)series_at(&place->choice, view->stream);
    if (choice == 0 || choice > field->variant_count)
        arena_fail_damaged(&view->arena);
    const struct variant *variant = &field->variants[choice - 1];
    struct series *numbers = place->numbers[choice - 1];
    if (numbers == NULL) {
        numbers = ARENA_NEW(&view->cache_owner->lasting, struct series, variant->number_count);
        for (size_t n = 0; n < variant->number_count; n++)
            numbers[n] = series_parse(&view->cache_owner->lasting, variant->numbers[n]);
        place->numbers[choice - 1] = numbers;
    }
    int64_t *values = ARENA_NEW(&view->arena, int64_t, variant->number_count);
    for (size_t n = 0; n < variant->number_count; n++)
        values[n] = series_is_constant(&numbers[n]) ? numbers[n].first
                                                    : series_at(&numbers[n], member_index(view, field, place, choice));
    return (struct member){variant, values};
}

/* What the selected stream has decoded of a coded form. */
struct decoded_field {
    struct decoded_form form;
    struct slice operations; /* made on first use */
    size_t depth;            /* of the chain of its sources, itself included */
};

struct decoding {
    struct view *view;
    size_t link;
    size_t waiting; /* how many forms are being decoded */
    size_t depth;
};

static struct decoded_field *decode_field(struct view *view, const struct variant *variant, size_t waiting);

static struct member linked_member(struct view *view, size_t link, uint64_t field)
{
    const struct entity *entity = link == 0 ? NULL : &view->trace->calls.entities[link - 1];
    if (entity == NULL || field >= entity->field_count || entity->fields[field].variant_count == 0)
        arena_fail_damaged(&view->arena);
    return member_of_field(view, &entity->fields[field]);
}

static const struct form_sequences *decode_source(void *context, uint64_t field)
{
    struct decoding *decoding = context;
    const struct decoded_field *source =
        decode_field(decoding->view, linked_member(decoding->view, decoding->link, field).variant, decoding->waiting);
    decoding->depth = larger(decoding->depth, source->depth + 1);
    return &source->form.sequences;
}

static struct decoded_field *decode_field(struct view *view, const struct variant *variant, size_t waiting)
{
    ref known = (ref)table_get(&view->arena, &view->decoded, (uintptr_t)variant);
    if (known != 0)
        return arena_at(&view->arena, known);
    if (!variant_is_coded(variant) || waiting == FORM_DEEPEST_SOURCE)
        arena_fail_damaged(&view->arena);
    struct decoding decoding = {view, variant->link, waiting + 1, 1};
    struct decoded_field *decoded = ARENA_NEW(&view->arena, struct decoded_field, 1);
    decoded->form = form_decode(&view->arena, variant->form, decode_source, &decoding);
    decoded->depth = decoding.depth;
    if (decoded->depth > FORM_DEEPEST_SOURCE)
        arena_fail_damaged(&view->arena);
    table_put(&view->arena, &view->decoded, (uintptr_t)variant, arena_ref(&view->arena, decoded));
    return decoded;
}

static struct slice operations_of(struct view *view, struct member member)
{
    if (!member.variant->whole)
        return series_split(&view->arena, variant_series(&view->arena, member.variant, member.numbers)).operations;
    if (!variant_is_coded(member.variant))
        return member.variant->form;
    struct decoded_field *decoded = decode_field(view, member.variant, 0);
    if (decoded->operations.data == NULL)
        decoded->operations = form_operations(&view->arena, &decoded->form);
    return decoded->operations;
}

static struct split_series split_series_of(struct view *view, const struct field *field, size_t *link)
{
    static const uint8_t no_operations[] = {0};
    *link = 0;
    if (field->variant_count == 0)
        return (struct split_series){field->constant, {no_operations, sizeof no_operations}};
    struct member member = member_of_field(view, field);
    *link = member.variant->link;
    uint64_t copied;
    bool is_copy = variant_is_coded(member.variant) && form_is_copy(&view->arena, member.variant->form, &copied);
    return (struct split_series){member.numbers[0],
                                 operations_of(view, is_copy ? linked_member(view, *link, copied) : member)};
}

struct slice view_stored_series(struct view *view, const struct field *field, size_t *link)
{
    struct split_series split = split_series_of(view, field, link);
    *link = field->variant_count > 0 && variant_is_coded(member_of_field(view, field).variant) ? 0 : *link;
    return variant_series(&view->arena, &(struct variant){.whole = true, .form = split.operations}, &split.first);
}

struct series view_series(struct view *view, size_t entity, size_t field)
{
    enum { LONG_BYTES = 256 };
    struct view *cache_owner = view->cache_owner;
    struct arena *lasting = &cache_owner->lasting;
    const struct field *stored = &view->trace->calls.entities[entity].fields[field];
    uint64_t key = hash_pair((uintptr_t)stored, view->stream);
    ref known = cache_owner->shares_series ? (ref)table_get(lasting, &cache_owner->long_series, key) : 0;
    if (known != 0)
        return *(const struct series *)arena_at(lasting, known);
    size_t link;
    struct split_series split = split_series_of(view, stored, &link);
    struct slice bytes = split.operations;
    size_t parsed_at_most = bytes.size * sizeof(struct series_op);
    if (!cache_owner->shares_series || bytes.size < LONG_BYTES ||
        (lasting->limit != 0 && lasting->used + parsed_at_most > lasting->limit / 2))
        return series_parse_split(&view->arena, split);
    split.operations.data = arena_copy(lasting, bytes.data, bytes.size);
    struct series series = series_parse_split(lasting, split);
    table_put(lasting, &cache_owner->long_series, key, arena_ref(lasting, arena_copy(lasting, &series, sizeof series)));
    return series;
}

static int64_t stream_value(struct view *view, size_t field, size_t *link)
{
    return series_parse_split(&view->arena, split_series_of(view, &view->trace->streams->fields[field], link)).first;
}

void view_deselect(struct view *view)
{
    arena_release(&view->arena);
    view->decoded = (struct table){0};
}

static void begin_stream(struct view *view, uint64_t stream)
{
    view_deselect(view);
    view->stream = stream;
}

void view_select(struct view *view, uint64_t stream)
{
    size_t link;
    begin_stream(view, stream);
    view->rank = stream_value(view, STREAM_RANK, &link);
    view->thread = (int)stream_value(view, STREAM_THREAD, &link);
    stream_value(view, STREAM_ROOT, &link);
    view->root = link - 1;
    if (view->rank < 0 || view->rank >= view->trace->info.ranks)
        arena_fail_damaged(&view->arena);
    view->process = view->trace->process_count == 1
                        ? rondo_rank_process(view->trace, view->rank)
                        : trace_process_of_stream(view->trace, view->rank, stream_value(view, STREAM_PROCESS, &link),
                                                  stream_value(view, STREAM_START, &link));
}

int64_t view_stream_value(struct view *view, size_t field)
{
    size_t link;
    return stream_value(view, field, &link);
}

static int64_t rank_of(struct view *view, uint64_t stream)
{
    begin_stream(view, stream);
    return view_stream_value(view, STREAM_RANK);
}

/* Adds a rank's streams from a range that is in order of rank. */
static void list_range(struct view *view, int64_t rank, uint64_t low, uint64_t end, struct vector *streams)
{
    low = FIRST_INDEX_WHERE(i, low, end, rank_of(view, i) >= rank);
    for (; low < end && rank_of(view, low) == rank; low++) {
        limit_check(&view->arena, streams->count + 1, MOST_STREAMS_OF_RANK, "streams in one rank");
        *VECTOR_PUSH(&view->cache_owner->lasting, streams, struct listed_stream) =
            (struct listed_stream){low, (int)view_stream_value(view, STREAM_THREAD)};
    }
}

static int by_thread(const void *left, const void *right)
{
    const struct listed_stream *a = left, *b = right;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static void list_rank(struct view *view, int64_t rank)
{
    struct view *cache_owner = view->cache_owner;
    struct vector streams = {cache_owner->listed.items, cache_owner->listed.capacity, 0};
    cache_owner->listed.count = 0;
    list_range(view, rank, 0, view->trace->first_tail, &streams);
    list_range(view, rank, view->trace->first_tail, view->trace->calls.streams, &streams);
    if (streams.count == 0)
        arena_fail_damaged(&view->arena);
    sort_items(&view->arena, arena_at(&cache_owner->lasting, streams.items), streams.count,
               sizeof(struct listed_stream), by_thread);
    cache_owner->listed = streams;
    cache_owner->listed_rank = rank;
}

void view_list_streams(struct view *view, int64_t rank, int thread, struct vector *streams)
{
    const struct view *cache_owner = view->cache_owner;
    if (cache_owner->listed.count == 0 || cache_owner->listed_rank != rank)
        list_rank(view, rank);
    const struct listed_stream *all = VECTOR_ITEMS(&cache_owner->lasting, &cache_owner->listed, struct listed_stream);
    size_t first = thread < 0 ? 0 : FIRST_INDEX_WHERE(i, 0, cache_owner->listed.count, all[i].thread >= thread);
    for (streams->count = 0; first < cache_owner->listed.count && (thread < 0 || all[first].thread == thread); first++)
        *VECTOR_PUSH(&view->cache_owner->lasting, streams, struct listed_stream) = all[first];
}

/* Returns the selected stream's value of a membership series, which is parsed into `*parsed` on first use. */
static uint64_t member_of(struct view *view, struct slice membership, struct series *parsed)
{
    if (parsed->ops == NULL)
        *parsed = series_parse(&view->cache_owner->lasting, membership);
    return (uint64_t)series_at(parsed, view->stream);
}

const struct group *view_group(struct view *view)
{
    const struct timing *timing = &view->trace->timing;
    uint64_t group = timing->group_count == 0 ? 0 : member_of(view, timing->membership, &view->cache_owner->groups);
    return group < timing->group_count ? &timing->groups[group] : NULL;
}

const struct pacing *view_pacing(struct view *view)
{
    const struct timing *timing = &view->trace->timing;
    if (timing->group_count == 0)
        return NULL;
    uint64_t pacing = member_of(view, timing->pace.membership, &view->cache_owner->pacings);
    return pacing < timing->pace.count ? &timing->pace.pacings[pacing] : NULL;
}

double view_mean_time(struct view *view, const struct mean_time *time)
{
    struct view *cache_owner = view->cache_owner;
    const struct mean_times *all = &view->trace->timing.means;
    if (time->bin_count == 1)
        return time->bins[0].value;
    if (cache_owner->mean_bins == NULL)
        cache_owner->mean_bins = ARENA_NEW(&cache_owner->lasting, struct series, all->count);
    uint64_t bin = member_of(view, time->membership, &cache_owner->mean_bins[time - all->items]);
    if (bin >= time->bin_count)
        arena_fail_damaged(&view->arena);
    return time->bins[bin].value;
}

struct survey {
    struct vector uses;
    struct table index; /* 1 + each entity's place in `uses` */
};

static struct use *use_of(struct view *view, struct survey *survey, size_t entity)
{
    if (table_get(&view->arena, &survey->index, entity) == 0) {
        *VECTOR_PUSH(&view->arena, &survey->uses, struct use) = (struct use){entity, 0};
        table_put(&view->arena, &survey->index, entity, survey->uses.count);
    }
    return &VECTOR_ITEMS(&view->arena, &survey->uses, struct use)[table_get(&view->arena, &survey->index, entity) - 1];
}

static int later_first(const void *left, const void *right)
{
    return compare_numbers(((const struct use *)right)->entity, ((const struct use *)left)->entity);
}

struct use *view_uses(struct view *view, size_t *count)
{
    const struct entity *entities = view->trace->calls.entities, *root = &entities[view->root];
    struct survey survey = {0};
    struct series counts = view_series(view, view->root, 0);
    struct series_reader reader;
    series_read(&view->arena, &counts, &reader);
    for (size_t r = 0; r < root->ref_count; r++)
        use_of(view, &survey, root->refs[r])->count += (uint64_t)series_next(&reader);
    for (size_t i = 0; i < survey.uses.count; i++) {
        const struct entity *entity = &entities[VECTOR_ITEMS(&view->arena, &survey.uses, struct use)[i].entity];
        for (size_t r = 0; entity->type == ENTITY_BODY && r < entity->ref_count; r++)
            use_of(view, &survey, entity->refs[r]);
    }

    /* An entity refers only to earlier ones, so in this order a body's count is complete before it is passed on. */
    struct use *uses = VECTOR_ITEMS(&view->arena, &survey.uses, struct use);
    *count = survey.uses.count;
    qsort(uses, *count, sizeof *uses, later_first);
    for (size_t i = 0; i < *count; i++)
        table_put(&view->arena, &survey.index, uses[i].entity, i + 1);
    for (size_t i = 0; i < *count; i++) {
        const struct entity *entity = &entities[uses[i].entity];
        if (uses[i].count > INT64_MAX)
            arena_fail_damaged(&view->arena);
        for (size_t r = 0; entity->type == ENTITY_BODY && r < entity->ref_count; r++) {
            counts = view_series(view, uses[i].entity, r);
            use_of(view, &survey, entity->refs[r])->count += (uint64_t)series_sum(&counts, uses[i].count);
        }
    }
    return uses;
}

struct name_rows *view_names(struct view *view, size_t entity)
{
    const struct entity *name = &view->trace->calls.entities[entity];
    struct name_rows *rows = ARENA_NEW(&view->arena, struct name_rows, 1);
    *rows = (struct name_rows){name->bytes,
                               name->field_count,
                               ARENA_NEW(&view->arena, struct series, name->field_count),
                               ARENA_NEW(&view->arena, int64_t, name->field_count),
                               -1,
                               ARENA_NEW(&view->arena, char, name_room(name->bytes)),
                               NULL};
    for (size_t c = 0; c < rows->column_count; c++)
        rows->columns[c] = view_series(view, entity, c);
    return rows;
}

struct name_rows *view_copy_names(struct view *view, struct name_rows *source)
{
    struct name_rows *copy = ARENA_NEW(&view->arena, struct name_rows, 1);
    *copy = (struct name_rows){
        .row = -1, .text = ARENA_NEW(&view->arena, char, name_room(source->pattern)), .source = source};
    return copy;
}

void name_expand_row(struct name_rows *rows, int64_t row)
{
    struct name_rows *source = rows->source != NULL ? rows->source : rows;
    if (source->row != row) {
        bool is_same = source->row != -1;
        for (size_t c = 0; c < source->column_count; c++) {
            const struct series *column = &source->columns[c];
            int64_t value = series_is_constant(column) ? column->first : series_at(column, (uint64_t)row & INT64_MAX);
            is_same &= value == source->values[c];
            source->values[c] = value;
        }
        if (!is_same)
            name_expand(source->pattern, source->values, source->text);
        source->row = row;
    }
    if (source != rows)
        memcpy(rows->text, source->text, strlen(source->text) + 1);
    rows->row = row;
}

rondo_call view_blank_call(const struct view *view, size_t token, const rondo_arg *args)
{
    return (rondo_call){.rank = view->rank,
                        .thread = view->thread,
                        .depth = token_depth(view->trace, token),
                        .function = &token_function(view->trace, token)->public,
                        .args = args,
                        .offset = -1,
                        .site = token_site(view->trace, token),
                        .token = token,
                        .stream = view->stream,
                        .process = view->process};
}

const char *view_host(struct view *view)
{
    size_t link;
    int64_t row = stream_value(view, STREAM_HOST, &link);
    return link == 0 ? "" : name_of_row(view_names(view, link - 1), row);
}
