#include "analyze/stats/stats.h"

#include "analyze/source/source_lines.h"
#include "base/command/json_values.h"
#include "base/command/string_table.h"
#include "base/sort.h"
#include "model/events/events.h"
#include "model/events/passes.h"
#include "model/events/regions.h"

#include <inttypes.h>

const char *const GROUPING_NAMES[GROUPINGS] = {"function", "site", "file", "dataset", "rank", "node", "region"};

/* The sums of a group, while calls are being added. */
struct group_sums {
    uint64_t latest_key, latest; /* caches the row that was last added to */
    struct vector rows;
    const rondo_source *source;
    int top; /* 1 + the least depth of its calls */
    double seconds;
};

struct collector {
    struct analysis *analysis;
    enum grouping by;
    size_t *name_of; /* a number for each function's name; ranks linked with different releases may describe it twice */
    struct group_sums all, *of_rank;
    struct string_table groups;
    struct table rows; /* by group and function: 1 + the position of the row */
    struct buffer name;
    uint64_t ranks; /* how many like ranks the current one stands for */
};

static void add_to(struct collector *collector, struct group_sums *sums, const rondo_total *total)
{
    struct arena *arena = &collector->analysis->lasting;
    size_t function = collector->name_of[total->function->index];
    uint64_t key = (sums == &collector->all ? 0 : (uint64_t)arena_ref(arena, sums)) << 32 | function;
    uint64_t place =
        sums->latest_key == key && sums->latest != 0 ? sums->latest : table_get(arena, &collector->rows, key);
    if (UNLIKELY(place == 0)) {
        *VECTOR_PUSH(arena, &sums->rows, struct function_stats) = (struct function_stats){total->function, 0, 0, 0};
        table_put(arena, &collector->rows, key, place = sums->rows.count);
    }
    sums->latest_key = key;
    sums->latest = place;
    struct function_stats *row = &VECTOR_ITEMS(arena, &sums->rows, struct function_stats)[place - 1];
    row->count += total->count;
    row->bytes += total->bytes;
    row->seconds += total->seconds;
    if (sums->top == 0 || total->depth + 1 < sums->top) {
        sums->top = total->depth + 1;
        sums->seconds = 0;
    }
    sums->seconds += total->depth + 1 == sums->top ? total->seconds : 0;
}

static struct group_sums *group_named(struct collector *collector, const char *name, size_t hint)
{
    return name == NULL ? NULL : ITEM_OF(string_table_add_cached(&collector->groups, name, hint), struct group_sums);
}

/* `group` is the group of the calls' file or dataset, or NULL to use that of the rank, node or region. */
static void add_total_in(struct collector *collector, const rondo_total *total, struct group_sums *group)
{
    if (collector->by == BY_SITE) {
        const rondo_source *source = source_lines_locate(collector->analysis, total->site);
        group = group_named(collector, source->text, total->site->index);
        group->source = source;
    }
    group = group != NULL ? group : collector->of_rank;
    if (group != NULL)
        add_to(collector, group, total);
    add_to(collector, &collector->all, total);
}

static void add_total(const rondo_total *total, void *data)
{
    struct collector *collector = data;
    rondo_total all = *total;
    all.count *= collector->ranks;
    all.bytes *= collector->ranks;
    all.seconds *= (double)collector->ranks;
    analysis_count_calls(collector->analysis, all.count);
    if (collector->analysis->facts[total->function->index].is_admitted)
        add_total_in(collector, &all, NULL);
}

static const char *name_of_dataset(struct buffer *name, const rondo_event *event)
{
    if (event->dataset == NULL || event->call->file == NULL)
        return NULL;
    return join_names(name, event->call->file, ':', event->dataset, strlen(event->dataset));
}

static void add_event(const rondo_event *event, void *data)
{
    struct collector *collector = data;
    const rondo_call *call = event->call;
    const char *name = collector->by == BY_FILE      ? call->file
                       : collector->by == BY_DATASET ? name_of_dataset(&collector->name, event)
                                                     : NULL;
    add_total_in(collector,
                 &(rondo_total){.depth = call->depth,
                                .function = call->function,
                                .count = event->count,
                                .bytes = event->bytes,
                                .seconds = event->seconds,
                                .site = call->site},
                 group_named(collector, name, call->token));
}

static void add_regions(struct collector *collector, int64_t rank)
{
    struct events *events = events_open(collector->analysis, rank, 0);
    struct regions regions = {.path.arena = &collector->analysis->arena};
    for (const rondo_event *event; (event = events_step(events)) != NULL;) {
        const struct facts *facts = facts_of(collector->analysis, event->call);
        if (regions_follow(&regions, facts, event->call))
            collector->of_rank = group_named(collector, regions_path(&regions), 0);
        if (facts->layer != LAYER_REGION && analysis_admits(collector->analysis, event->call))
            add_event(event, collector);
    }
}

static const char *name_of_rank(struct collector *collector, int64_t rank)
{
    struct analysis *analysis = collector->analysis;
    if (collector->by == BY_RANK)
        return arena_printf(&analysis->arena, "%" PRId64, rank);
    return collector->by == BY_NODE && rondo_cursor_seek(analysis->cursor, rank) ? rondo_cursor_host(analysis->cursor)
                                                                                 : NULL;
}

static void add_like_ranks(struct collector *collector, const uint32_t *params)
{
    struct analysis *analysis = collector->analysis;
    struct rank_classes classes =
        analysis_rank_classes(analysis, (struct visit_needs){params, .has_seconds = true, .files = FILES_OF_ANY});
    for (size_t c = 0; c < classes.count; c++) {
        struct like_ranks like = rank_class_at(&classes, c);
        collector->ranks = like.count;
        rondo_cursor_totals(analysis->cursor, like.ranks[0], add_total, collector);
        analysis_check_cursor(analysis, analysis->cursor);
    }
    progress_clear(&analysis->progress);
}

static void add_ranks(struct collector *collector)
{
    struct analysis *analysis = collector->analysis;
    bool by_name = collector->by == BY_FILE || collector->by == BY_DATASET;
    uint32_t *alike = ARENA_NEW(&analysis->lasting, uint32_t, rondo_function_count(analysis->trace));
    for (size_t i = 0; by_name && i < rondo_function_count(analysis->trace); i++) {
        const struct facts *facts = &analysis->facts[i];
        if (collector->by == BY_FILE || facts->dataset >= 0)
            alike[i] = param_bit(facts->file) | (collector->by == BY_DATASET ? param_bit(facts->dataset) : 0);
    }
    bool has_totals = !by_name && !analysis->filter->has_pattern && !analysis->info->has_exact_times;
    collector->ranks = 1;
    if (has_totals && (collector->by == BY_NOTHING || collector->by == BY_SITE)) {
        add_like_ranks(collector, alike);
        return;
    }
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);) {
        collector->of_rank = group_named(collector, name_of_rank(collector, rank), 0);
        analysis_check_cursor(analysis, analysis->cursor);
        if (collector->by == BY_REGION)
            add_regions(collector, rank);
        else if (!has_totals)
            events_visit_loops(analysis, rank, 0, alike, add_event, collector);
        else
            rondo_cursor_totals(analysis->cursor, rank, add_total, collector);
    }
}

static int longest_first(double a, double b)
{
    return (a < b) - (a > b);
}

static int compare_rows(const void *left, const void *right)
{
    const struct function_stats *a = left, *b = right;
    return a->seconds != b->seconds ? longest_first(a->seconds, b->seconds)
                                    : strcmp(a->function->name, b->function->name);
}

static int compare_groups(const void *left, const void *right)
{
    const struct stats_group *a = left, *b = right;
    return a->seconds != b->seconds ? longest_first(a->seconds, b->seconds) : strverscmp(a->name, b->name);
}

static struct stats_group finish_group(struct arena *arena, const char *name, const struct group_sums *sums)
{
    struct stats_group group = {name, sums->source, sums->rows.count,
                                VECTOR_ITEMS(arena, &sums->rows, struct function_stats), sums->seconds};
    sort_items(arena, group.rows, group.count, sizeof *group.rows, compare_rows);
    return group;
}

enum grouping grouping_named(struct analysis *analysis, const char *name)
{
    enum grouping by = BY_NOTHING;
    while (name != NULL && by < GROUPINGS && strcmp(name, GROUPING_NAMES[by]) != 0)
        by++;
    if (by == GROUPINGS)
        analysis_fail(analysis, "--by '%s' is none of site, file, dataset, rank, node and region", name);
    return by;
}

struct stats stats_collect(struct analysis *analysis, enum grouping by)
{
    struct arena *arena = &analysis->lasting;
    struct collector collector = {analysis, by, ARENA_NEW(arena, size_t, rondo_function_count(analysis->trace)),
                                  .groups = STRING_TABLE_OF(arena, struct group_sums), .name.arena = arena};
    struct string_table names = {.arena = arena};
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++)
        collector.name_of[i] = string_table_add(&names, analysis->facts[i].function->name)->index;
    source_lines_prepare(analysis);
    add_ranks(&collector);
    struct stats stats = {by, finish_group(arena, "", &collector.all), 0,
                          ARENA_NEW(arena, struct stats_group, collector.groups.words.count)};
    for (size_t i = 0; i < collector.groups.words.count; i++) {
        const struct string_entry *word = string_table_at(&collector.groups, i);
        stats.groups[stats.group_count] = finish_group(arena, word->text, ITEM_OF(word, struct group_sums));
        stats.group_count += stats.groups[stats.group_count].count > 0;
    }
    if (by != BY_RANK)
        sort_items(arena, stats.groups, stats.group_count, sizeof *stats.groups, compare_groups);
    return stats;
}

static json_t *calls_json(const struct stats_group *group)
{
    json_t *calls = json_object();
    for (const struct function_stats *row = group->rows; row < group->rows + group->count; row++)
        json_object_set_new(calls, row->function->name,
                            json_pack("{s:I, s:I, s:f, s:s}", "count", (json_int_t)row->count, "bytes",
                                      (json_int_t)row->bytes, "seconds", row->seconds, "layer", row->function->layer));
    return calls;
}

json_t *stats_json(const struct analysis *analysis, const struct stats *stats)
{
    json_t *object =
        json_pack("{s:o, s:b}", "calls", calls_json(&stats->all), "estimated", !analysis->info->has_exact_times);
    if (stats->by == BY_NOTHING)
        return object;
    json_t *groups = json_array();
    for (const struct stats_group *group = stats->groups; group < stats->groups + stats->group_count; group++)
        json_array_append_new(groups, json_pack("{s:o, s:o*, s:o}", "name", json_text(group->name), "source",
                                                group->source == NULL ? NULL : json_source(group->source), "calls",
                                                calls_json(group)));
    json_object_set_new(object, "by", json_string(GROUPING_NAMES[stats->by]));
    json_object_set_new(object, "groups", groups);
    return object;
}
