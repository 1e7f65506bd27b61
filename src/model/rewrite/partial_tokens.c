/* Works out what is left of a token whose files the filter admits only in part: which values of each column stay, and
 * how long those calls took. The time follows the number of files, and not that of the calls. */
#include "format/reader/call_grouper.h"
#include "format/reader/durations.h"
#include "model/rewrite/rewrite_state.h"

/* A token that changes between admitted and other files more often than this gains little from being taken whole. */
enum { MOST_RANGES = 1 << 20 };

static void add_range(struct arena *arena, struct vector *ranges, uint64_t from, uint64_t to)
{
    if (to > from)
        *VECTOR_PUSH(arena, ranges, struct series_range) = (struct series_range){from, to, 0};
}

static struct vector kept_calls(struct rewrite *rewrite, struct token_part *part, uint64_t calls)
{
    struct series_reader reader;
    series_read(&rewrite->view.arena, &part->selector, &reader);
    struct vector ranges = {0};
    for (uint64_t at = 0, from, changes = 0; at < calls; changes++) {
        if (changes > MOST_RANGES)
            rewrite_give_up(rewrite);
        int64_t is_kept = series_peek(&reader);
        for (from = at; at < calls && series_peek(&reader) == is_kept;)
            at += series_next_equal(&reader, calls - at);
        add_range(&rewrite->lasting, &ranges, from, is_kept ? at : from);
        part->calls += is_kept ? at - from : 0;
    }
    return ranges;
}

/* Returns how many values the next calls store in a dependent column: the items of an array, or their offsets. */
static uint64_t values_stored(struct series_reader *reader, uint64_t calls, bool is_array)
{
    uint64_t values = 0;
    for (uint64_t some; calls > 0; calls -= some) {
        some = series_next_equal(reader, calls);
        values += some * (is_array ? (uint64_t)(reader->value > 0 ? reader->value : 0) : reader->value == 0);
    }
    return values;
}

static struct vector dependent_ranges(struct rewrite *rewrite, size_t token, const struct param_layout *param,
                                      const struct vector *calls)
{
    struct series series = view_series(&rewrite->view, token, param->column);
    struct series_reader reader;
    series_read(&rewrite->view.arena, &series, &reader);
    struct vector ranges = {0};
    for (uint64_t i = 0, call = 0, at = 0; i < calls->count; i++) {
        struct series_range range = VECTOR_ITEMS(&rewrite->lasting, calls, struct series_range)[i];
        uint64_t from = at + values_stored(&reader, range.from - call, param->is_array);
        at = from + values_stored(&reader, range.to - range.from, param->is_array);
        if (at > INT64_MAX)
            arena_fail_damaged(&rewrite->lasting);
        add_range(&rewrite->lasting, &ranges, from, at);
        call = range.to;
    }
    return ranges;
}

struct part_counter {
    struct grouper grouper;
    struct durations durations;
    struct admitted_rows rows;
    struct token_part *part;
    double calls[SIZE_CLASS_COUNT];
};

static void add_calls(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes)
{
    struct part_counter *counter = (struct part_counter *)grouper;
    int64_t row = grouper_column_at(&grouper->columns[GROUPER_KEYS], first);
    double time = 1e9 * (double)calls * durations_of_call(&counter->durations, bytes / calls, row)->mean;
    if ((uint64_t)row >= counter->rows.count || !counter->rows.is_admitted[row]) {
        counter->part->dropped_time += time;
        return;
    }
    counter->part->time += time;
    counter->part->bytes += (int64_t)bytes > 0 ? (double)bytes : 0;
    counter->part->means[size_class_of(bytes / calls)] += time;
    counter->calls[size_class_of(bytes / calls)] += (double)calls;
}

static void time_part(struct view *view, struct use token, struct series rows, struct part_counter *counter)
{
    counter->durations = durations_of_token(view, view_group(view), token.entity);
    if (durations_have_files(view, &counter->durations))
        durations_tell_files_apart(view, &counter->durations, token.count);
    grouper_begin(&counter->grouper, view, token.entity);
    counter->grouper.splits_sizes = counter->durations.differs_by_size;
    counter->grouper.columns[counter->grouper.count++] = grouper_column_of(rows, 1);
    counter->grouper.take = add_calls;
    grouper_run(&counter->grouper, token.count);
    for (size_t size = 0; size < SIZE_CLASS_COUNT; size++)
        counter->part->means[size] /= counter->calls[size] > 0 ? counter->calls[size] : 1;
}

struct token_part *token_part_of(struct rewrite *rewrite, struct use token, struct admitted_rows rows)
{
    struct view *view = &rewrite->view;
    const struct entity *entity = original_entity(rewrite, token.entity);
    const struct layout *layout = &token_function(rewrite->trace, token.entity)->layout;
    /* Each value of an edited array depends on all the calls before. */
    if (layout->edited >= 0)
        rewrite_give_up(rewrite);
    size_t link;
    struct slice row_series = view_stored_series(view, &entity->fields[row_column_of(layout, 0)], &link);
    struct column selector = {0};
    column_append_mapped(&view->arena, &selector, row_series, token.count, rows.is_admitted, rows.count);
    struct token_part *part = ARENA_NEW(&rewrite->lasting, struct token_part, 1);
    part->selector = series_parse(&view->arena, column_series(&view->arena, &selector, &view->arena));
    part->ranges = ARENA_NEW(&rewrite->lasting, struct vector, entity->field_count);
    struct vector calls = kept_calls(rewrite, part, token.count);
    for (const struct param_layout *param = layout->params; param < layout->params + layout->param_count; param++) {
        bool has_dependent = param->is_array || param->kind->coding == CODING_OFFSET;
        struct vector others = has_dependent ? dependent_ranges(rewrite, token.entity, param, &calls) : calls;
        for (size_t c = 0; c < param_column_count(param); c++)
            part->ranges[param->column + c] = c == 0 ? calls : others;
    }
    struct part_counter *counter = ARENA_NEW(&view->arena, struct part_counter, 1);
    counter->rows = rows;
    counter->part = part;
    if (rewrite->trace->info.timed)
        time_part(view, token, series_parse(&view->arena, row_series), counter);
    return part;
}

struct slice part_series(struct rewrite *rewrite, const struct token_part *part, size_t field, struct slice series)
{
    struct arena *arena = &rewrite->view.arena;
    struct series parsed = series_parse(arena, series);
    struct column kept = {0};
    const struct series_range *ranges = VECTOR_ITEMS(&rewrite->lasting, &part->ranges[field], struct series_range);
    for (size_t i = 0; i < part->ranges[field].count; i++)
        column_append_parsed(arena, &kept, &parsed, ranges[i].from, ranges[i].to);
    return column_series(arena, &kept, arena);
}
