/* Sorts the streams into classes (see rewrite_state.h), by a hash of all that a class must agree in. */
#include "base/sort.h"
#include "compress/coding/coded_form.h"
#include "compress/name_patterns.h"
#include "model/rewrite/rewrite_state.h"

struct sorting {
    struct rewrite *rewrite;
    uint64_t *hashes; /* by original stream */
};

struct sorted_stream {
    uint32_t stream, rank;
    int thread;
};

static int by_rank_and_thread(const void *left, const void *right)
{
    const struct sorted_stream *a = left, *b = right;
    return a->rank != b->rank ? compare_numbers(a->rank, b->rank) : (a->thread > b->thread) - (a->thread < b->thread);
}

static int64_t first_value(struct rewrite *rewrite, const struct field_members *members, uint64_t stream)
{
    struct member member = field_member(members, stream);
    if (member.variant == NULL)
        arena_fail_damaged(&rewrite->spare);
    return member.numbers[0];
}

static void order_streams(struct rewrite *rewrite)
{
    struct arena *spare = &rewrite->spare;
    const struct field *fields = rewrite->trace->streams->fields;
    struct field_members ranks = field_members_of(spare, &fields[STREAM_RANK], rewrite->streams),
                         threads = field_members_of(spare, &fields[STREAM_THREAD], rewrite->streams);
    struct sorted_stream *sorted = ARENA_NEW(spare, struct sorted_stream, rewrite->streams);
    for (uint32_t s = 0; s < rewrite->streams; s++) {
        int64_t rank = first_value(rewrite, &ranks, s);
        if (rank < 0 || rank >= rewrite->trace->info.ranks)
            arena_fail_damaged(spare);
        sorted[s] = (struct sorted_stream){s, (uint32_t)rank, (int)first_value(rewrite, &threads, s)};
        rewrite->ranks[s] = (uint32_t)rank;
    }
    sort_items(spare, sorted, rewrite->streams, sizeof *sorted, by_rank_and_thread);
    uint64_t rank_count = 0;
    for (size_t s = 0; s < rewrite->streams; s++) {
        rewrite->order[s] = sorted[s].stream;
        rank_count += s == 0 || sorted[s].rank != sorted[s - 1].rank;
    }
    if (rank_count != (uint64_t)rewrite->trace->info.ranks)
        arena_fail_damaged(spare);
}

static void split_by_series(struct sorting *sorting, struct slice series)
{
    arena_reset(&sorting->rewrite->spare);
    struct series_reader reader = series_reader_of(&sorting->rewrite->spare, series);
    for (size_t s = 0; s < sorting->rewrite->streams; s++)
        sorting->hashes[s] = hash_pair(sorting->hashes[s], (uint64_t)series_next(&reader));
}

static void split_by_field(struct sorting *sorting, const struct field *field)
{
    struct rewrite *rewrite = sorting->rewrite;
    if (field_is_uniform(&rewrite->spare, field))
        return;
    arena_reset(&rewrite->spare);
    struct field_members members = field_members_of(&rewrite->spare, field, rewrite->streams);
    for (size_t s = 0; s < rewrite->streams; s++)
        sorting->hashes[s] = member_hash(sorting->hashes[s], field_member(&members, s));
}

static bool has_size_classes(const struct timing *timing, size_t token)
{
    for (size_t g = 0, count; g < timing->group_count; g++) {
        const struct timer *timers = timing_find(&timing->groups[g], token, &count);
        size_t classes = 0;
        for (size_t i = 0; i < count; i++)
            classes += timers[i].kind == TIMER_DURATION;
        if (classes > 1)
            return true;
    }
    return false;
}

static bool may_be_partial(const struct rewrite *rewrite, size_t token)
{
    const struct entity *entity = original_entity(rewrite, token);
    return entity->type == ENTITY_TOKEN && entity->ref_count > TOKEN_NAMES &&
           name_needs_matching(rewrite, entity->refs[TOKEN_NAMES]);
}

/* Returns a bit for each column that the steps read. */
static uint64_t columns_looked_into(const struct rewrite *rewrite, size_t token)
{
    const struct function *function = token_function(rewrite->trace, token);
    const struct layout *layout = &function->layout;
    bool needs_bytes = !rewrite->is_whole && rewrite->trace->info.timed &&
                       (facts_of_token(rewrite, token)->layer != LAYER_MPI || may_be_partial(rewrite, token) ||
                        has_size_classes(&rewrite->trace->timing, token));
    uint64_t columns = 0;
    for (size_t n = 0; n < layout->name_count; n++)
        columns |= (uint64_t)1 << row_column_of(layout, n);
    for (const struct param_layout *param = layout->params; param < layout->params + layout->param_count; param++) {
        enum coding coding = param->kind->coding;
        if (param->is_array && may_be_partial(rewrite, token))
            columns |= (uint64_t)1 << param->column;
        if (coding == CODING_TEXT && rewrite->renaming != NULL)
            columns |= (uint64_t)3 << param->column;
        if ((coding == CODING_OFFSET || coding == CODING_OPEN_FILE) && !rewrite->is_whole)
            columns |= (uint64_t)1 << param->column;
        if ((coding == CODING_AMOUNT || coding == CODING_UNIT || coding == CODING_SHORT) && needs_bytes)
            columns |= (uint64_t)1 << param->column;
    }
    return columns;
}

/* A form that copies another field takes each stream's own numbers from there, unless that has a whole form. */
static void split_by_copied_fields(struct sorting *sorting, const struct field *field, struct table *seen)
{
    struct rewrite *rewrite = sorting->rewrite;
    for (const struct variant *variant = field->variants; variant < field->variants + field->variant_count; variant++) {
        uint64_t index;
        if (!variant_is_coded(variant) || variant->link == 0 || !form_is_copy(&rewrite->spare, variant->form, &index) ||
            index >= original_entity(rewrite, variant->link - 1)->field_count)
            continue;
        const struct field *copied = &original_entity(rewrite, variant->link - 1)->fields[index];
        if (table_get(&rewrite->lasting, seen, (uintptr_t)copied) != 0)
            continue;
        table_put(&rewrite->lasting, seen, (uintptr_t)copied, 1);
        if (copied->variant_count > 1 || (copied->variant_count == 1 && !copied->variants->whole))
            split_by_field(sorting, copied);
    }
}

static void split_by_calls(struct sorting *sorting)
{
    const struct rewrite *rewrite = sorting->rewrite;
    struct table copied = {0};
    split_by_field(sorting, &rewrite->trace->streams->fields[STREAM_ROOT]);
    for (size_t e = 0; e < rewrite->trace->calls.entity_count; e++) {
        const struct entity *entity = original_entity(rewrite, e);
        bool is_token = entity->type == ENTITY_TOKEN;
        if (!is_token && entity->type != ENTITY_BODY && entity->type != ENTITY_ROOT)
            continue;
        uint64_t columns = is_token ? columns_looked_into(rewrite, e) : 0;
        for (size_t f = 0; f < entity->field_count; f++) {
            const struct field *field = &entity->fields[f];
            split_by_copied_fields(sorting, field, &copied);
            if (!is_token || (columns >> f & 1) || (field_has_whole_form(field) && may_be_partial(rewrite, e)))
                split_by_field(sorting, field);
            else if (field->variant_count > 1 && field_has_whole_form(field))
                split_by_series(sorting, field->choice);
        }
    }
}

/* Which file has a mean time of its own depends on those columns of its name that change within a stream. */
static void split_by_file_keys(struct sorting *sorting, const struct entity *name)
{
    for (const struct field *field = name->fields; field < name->fields + name->field_count; field++)
        if (field->variant_count > 1 || (field->variant_count == 1 && field->variants->form.size > 0))
            split_by_field(sorting, field);
}

static void split_by_times(struct sorting *sorting)
{
    const struct rewrite *rewrite = sorting->rewrite;
    const struct timing *timing = &rewrite->trace->timing;
    if (timing->group_count == 0)
        return;
    split_by_series(sorting, timing->membership);
    if (rewrite->is_whole)
        return;
    split_by_field(sorting, &rewrite->trace->streams->fields[STREAM_START]);
    split_by_series(sorting, timing->pace.membership);
    for (const struct mean_time *time = timing->means.items; time < timing->means.items + timing->means.count; time++) {
        bool is_of_part = time->kind != MEAN_OF_STREAM && may_be_partial(rewrite, time->token);
        if ((time->kind == MEAN_OF_STREAM || is_of_part) && time->bin_count > 1)
            split_by_series(sorting, time->membership);
        if (is_of_part &&
            (time == timing->means.items || time[-1].token != time->token || time[-1].kind == MEAN_OF_STREAM))
            split_by_file_keys(sorting,
                               original_entity(rewrite, original_entity(rewrite, time->token)->refs[TOKEN_NAMES]));
    }
}

/* Even a stream that loses all its calls keeps these. */
static void split_by_host_and_stop(struct sorting *sorting)
{
    static const size_t FIELDS[] = {STREAM_HOST, STREAM_STOP, STREAM_STOP_BENEATH};
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        split_by_field(sorting, &sorting->rewrite->trace->streams->fields[FIELDS[i]]);
}

static void number_classes(struct sorting *sorting)
{
    struct rewrite *rewrite = sorting->rewrite;
    struct table numbers = {0};
    struct vector classes = {0};
    arena_reset(&rewrite->spare);
    for (size_t s = 0; s < rewrite->streams; s++) {
        uint32_t stream = rewrite->order[s];
        uint64_t number = table_get(&rewrite->spare, &numbers, sorting->hashes[stream]);
        if (number == 0) {
            *VECTOR_PUSH(&rewrite->lasting, &classes, struct stream_class) = (struct stream_class){
                stream, .is_admitted = filter_admits_rank(rewrite->analysis->filter, rewrite->ranks[stream])};
            table_put(&rewrite->spare, &numbers, sorting->hashes[stream], number = classes.count);
        }
        rewrite->class_of[stream] = (uint32_t)number - 1;
        VECTOR_ITEMS(&rewrite->lasting, &classes, struct stream_class)[number - 1].size++;
    }
    rewrite->class_count = classes.count;
    rewrite->classes = VECTOR_ITEMS(&rewrite->lasting, &classes, struct stream_class);
}

struct class_rows {
    uint32_t class;
    size_t count;
};

/* Returns a hash of which of a stream's first rows the filter admits. */
static uint64_t hash_of_matches(struct rewrite *rewrite, const struct entity *name, const struct field_members *columns,
                                uint64_t stream, size_t rows)
{
    struct arena *arena = &rewrite->view.arena;
    arena_reset(arena);
    struct series_reader *readers = ARENA_NEW(arena, struct series_reader, name->field_count);
    int64_t *values = ARENA_NEW(arena, int64_t, name->field_count);
    char *text = ARENA_NEW(arena, char, name_room(name->bytes));
    for (size_t c = 0; c < name->field_count; c++)
        readers[c] = series_reader_of(arena, member_series(arena, field_member(&columns[c], stream)));
    uint64_t hash = 1;
    for (size_t row = 0; row < rows; row++) {
        for (size_t c = 0; c < name->field_count; c++)
            values[c] = series_next(&readers[c]);
        name_expand(name->bytes, values, text);
        hash = hash_pair(hash, text[0] == '\0' ? 2 : filter_admits_path(rewrite->analysis->filter, text));
    }
    return hash;
}

static void split_by_name(struct sorting *sorting, const struct entity *name, const struct vector *users)
{
    struct rewrite *rewrite = sorting->rewrite;
    struct arena *spare = &rewrite->spare;
    arena_reset(spare);
    size_t *rows = ARENA_NEW(spare, size_t, rewrite->class_count);
    for (size_t i = 0; i < users->count; i++) {
        struct class_rows user = VECTOR_ITEMS(&rewrite->lasting, users, struct class_rows)[i];
        rows[user.class] = user.count;
    }
    struct field_members *columns = ARENA_NEW(spare, struct field_members, name->field_count);
    for (size_t c = 0; c < name->field_count; c++)
        columns[c] = field_members_of(spare, &name->fields[c], rewrite->streams);
    uint64_t last_key = 0, matches = 0;
    for (size_t s = 0; s < rewrite->streams; s++) {
        size_t count = rows[rewrite->class_of[s]];
        uint64_t key = count;
        for (size_t c = 0; count > 0 && c < name->field_count; c++)
            key = member_hash(key, field_member(&columns[c], s));
        if (key != last_key)
            matches = count == 0 ? 0 : hash_of_matches(rewrite, name, columns, s, count);
        last_key = key;
        sorting->hashes[s] = hash_pair(sorting->hashes[s], matches);
    }
}

static bool differs_by_stream(struct rewrite *rewrite, const struct entity *name)
{
    for (size_t c = 0; c < name->field_count; c++)
        if (!field_is_uniform(&rewrite->spare, &name->fields[c]))
            return true;
    return false;
}

/* A pattern such as '\.r3$' tells apart streams that are otherwise alike. Returns whether any name might. */
static bool split_by_files(struct sorting *sorting)
{
    struct rewrite *rewrite = sorting->rewrite;
    struct vector names = {0};
    for (size_t e = 0; e < rewrite->trace->calls.entity_count; e++)
        if (original_entity(rewrite, e)->type == ENTITY_NAME && name_needs_matching(rewrite, e) &&
            differs_by_stream(rewrite, original_entity(rewrite, e)))
            *VECTOR_PUSH(&rewrite->lasting, &names, size_t) = e;
    const size_t *entities = VECTOR_ITEMS(&rewrite->lasting, &names, size_t);
    struct vector *users = ARENA_NEW(&rewrite->lasting, struct vector, names.count);
    for (uint32_t c = 0; c < rewrite->class_count && names.count > 0; c++) {
        const struct row_set *rows = class_select_any_file(rewrite, &rewrite->classes[c]).rows;
        for (size_t n = 0; n < names.count; n++)
            if (rows[entities[n]].count > 0)
                *VECTOR_PUSH(&rewrite->lasting, &users[n], struct class_rows) =
                    (struct class_rows){c, rows[entities[n]].count};
    }
    for (size_t n = 0; n < names.count; n++)
        if (users[n].count > 0)
            split_by_name(sorting, original_entity(rewrite, entities[n]), &users[n]);
    return names.count > 0;
}

/* Rondo codes only the series of tokens and loops, so the other steps read no coded form elsewhere. */
static void refuse_other_coded_forms(struct rewrite *rewrite)
{
    for (size_t e = 0; e < rewrite->trace->calls.entity_count; e++) {
        const struct entity *entity = original_entity(rewrite, e);
        for (size_t f = 0; (entity->type == ENTITY_NAME || entity->type == ENTITY_STREAMS) && f < entity->field_count;
             f++)
            for (size_t v = 0; v < entity->fields[f].variant_count; v++)
                if (variant_is_coded(&entity->fields[f].variants[v]))
                    rewrite_give_up(rewrite);
    }
}

void classes_find(struct rewrite *rewrite)
{
    refuse_other_coded_forms(rewrite);
    rewrite->order = ARENA_NEW(&rewrite->lasting, uint32_t, rewrite->streams);
    rewrite->ranks = ARENA_NEW(&rewrite->lasting, uint32_t, rewrite->streams);
    rewrite->class_of = ARENA_NEW(&rewrite->lasting, uint32_t, rewrite->streams);
    order_streams(rewrite);
    struct sorting sorting = {rewrite, ARENA_NEW(&rewrite->lasting, uint64_t, rewrite->streams)};
    split_by_calls(&sorting);
    split_by_times(&sorting);
    for (size_t f = STREAM_EDGES; f < STREAM_STOP && !rewrite->is_whole; f++)
        split_by_field(&sorting, &rewrite->trace->streams->fields[f]);
    for (size_t s = 0; s < rewrite->streams; s++)
        sorting.hashes[s] =
            filter_admits_rank(rewrite->analysis->filter, rewrite->ranks[s]) ? hash_pair(sorting.hashes[s], 1) : 1;
    split_by_host_and_stop(&sorting);
    number_classes(&sorting);
    if (split_by_files(&sorting))
        number_classes(&sorting);
}

const uint32_t *members_of(struct rewrite *rewrite, struct slice membership, size_t limit)
{
    uint32_t *members = ARENA_NEW(&rewrite->spare, uint32_t, rewrite->streams);
    if (membership.size == 0)
        return members;
    struct series_reader reader = series_reader_of(&rewrite->spare, membership);
    for (size_t s = 0; s < rewrite->streams; s++)
        members[s] = (uint32_t)smaller((uint64_t)series_next(&reader), limit);
    return members;
}

struct slice lasting_series(struct rewrite *rewrite, const struct column *column)
{
    return slice_copy(&rewrite->lasting, column_series(&rewrite->spare, column, &rewrite->spare));
}
