#include "analyze/stats.h"

#include <stdlib.h>
#include <string.h>

static void add_total(const rondo_total *total, void *rows)
{
    struct function_stats *row = (struct function_stats *)rows + total->function->index;
    row->function = total->function;
    row->count += total->count;
    row->bytes += total->bytes;
    row->seconds += total->seconds;
}

static void add_calls(rondo_cursor *cursor, struct filter *filter, int64_t rank, struct function_stats *rows)
{
    rondo_cursor_seek(cursor, rank);
    for (const rondo_call *call; (call = filter_next(filter, cursor)) != NULL;) {
        rondo_total total = {.function = call->function, .count = 1, .seconds = rondo_cursor_seconds(cursor)};
        total.bytes = call->bytes > 0 ? (uint64_t)call->bytes : 0;
        add_total(&total, rows);
    }
}

static bool add_ranks(const rondo_trace *trace, struct filter *filter, struct function_stats *rows, rondo_error *error)
{
    rondo_cursor *cursor = rondo_cursor_open(trace, error);
    bool sound = cursor != NULL;
    for (int64_t rank = 0; sound && rank < rondo_trace_info(trace)->ranks; rank++) {
        if (!filter_admits_rank(filter, rank))
            continue;
        if (filter->has_pattern)
            add_calls(cursor, filter, rank, rows);
        else
            rondo_cursor_totals(cursor, rank, add_total, rows);
        sound = cursor_is_sound(cursor, error);
    }
    if (cursor != NULL)
        rondo_cursor_close(cursor);
    return sound;
}

static int compare_rows(const void *left, const void *right)
{
    const struct function_stats *a = left, *b = right;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

/* Ranks that were linked with different releases may describe one function in two ways. */
static void keep_row(struct stats *stats, struct function_stats row)
{
    for (struct function_stats *kept = stats->rows; kept < stats->rows + stats->count; kept++) {
        if (strcmp(kept->function->name, row.function->name) == 0) {
            kept->count += row.count;
            kept->bytes += row.bytes;
            kept->seconds += row.seconds;
            return;
        }
    }
    stats->rows[stats->count++] = row;
}

bool stats_collect(const rondo_trace *trace, struct filter *filter, struct stats *stats, rondo_error *error)
{
    size_t functions = rondo_function_count(trace);
    *stats = (struct stats){0, calloc(functions + 1, sizeof *stats->rows)};
    if (stats->rows == NULL)
        return set_error(error, "out of memory");
    if (!add_ranks(trace, filter, stats->rows, error))
        return false;
    for (size_t i = 0; i < functions; i++)
        if (stats->rows[i].count > 0 && filter_admits_layer(filter, stats->rows[i].function->layer))
            keep_row(stats, stats->rows[i]);
    qsort(stats->rows, stats->count, sizeof *stats->rows, compare_rows);
    return true;
}
