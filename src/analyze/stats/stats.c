#include "analyze/stats/stats.h"

#include "analyze/source/source_lines.h"
#include "base/command/json_values.h"
#include "base/command/string_table.h"
#include "base/sort.h"
#include "model/events/events.h"
#include "model/events/passes.h"
#include "model/events/rank_labels.h"
#include "model/events/regions.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

const char *const GROUPING_NAMES[GROUPINGS] = {"function", "site",   "file",    "dataset", "rank",
                                               "node",     "region", "program", "trace"};

/* The sums of a group, while calls are being added. */
struct group_sums {
    uint64_t latest_key, latest; /* caches the row that was last added to */
    struct vector rows;
    const char *names[MOST_GROUPINGS];
    const rondo_source *source;
    struct stats_rank rank;
    int top; /* 1 + the least depth of its calls */
    double seconds;
};

struct collector {
    struct arena *arena;
    struct groupings groupings;
    struct analysis *analysis; /* of the current trace */
    const char *trace;         /* its name, if there are several */
    struct stats_rank rank;
    struct string_table functions;
    size_t *name_of; /* a number for each function's name; ranks linked with different releases may describe it twice */
    struct group_sums all;
    struct string_table names[MOST_GROUPINGS];
    const struct string_entry
        *current[GROUPINGS]; /* the names of the calls that are being added; NULL if they have none */
    struct table pairs;      /* by the numbers of a group's names: its ref */
    struct vector groups;    /* pointers to struct group_sums */
    struct table rows;       /* by group and function: 1 + the position of the row */
    struct buffer name;
    uint64_t ranks; /* how many like ranks the current one stands for */
};

static void add_to(struct collector *collector, struct group_sums *sums, const rondo_total *total)
{
    struct arena *arena = collector->arena;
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

static bool groups_by(const struct collector *collector, enum grouping by)
{
    return collector->groupings.by[0] == by || collector->groupings.by[1] == by;
}

/* Sets the current name in one grouping, if that is in use. */
static void set_name(struct collector *collector, enum grouping by, const char *name, size_t hint)
{
    struct string_table *names = &collector->names[collector->groupings.by[0] != by];
    collector->current[by] =
        name == NULL || !groups_by(collector, by) ? NULL : string_table_add_cached(names, name, hint);
}

/* Returns NULL if the calls have no name in some grouping, as a send has no file. */
static struct group_sums *current_group(struct collector *collector)
{
    struct arena *arena = collector->arena;
    const struct groupings *groupings = &collector->groupings;
    uint64_t key = 0;
    for (size_t i = 0; i < groupings->count; i++) {
        if (collector->current[groupings->by[i]] == NULL)
            return NULL;
        key = key << 32 | collector->current[groupings->by[i]]->index;
    }
    ref known = (ref)table_get(arena, &collector->pairs, key);
    if (known != 0 || groupings->count == 0)
        return known == 0 ? NULL : arena_at(arena, known);
    struct group_sums *group = ARENA_NEW(arena, struct group_sums, 1);
    for (size_t i = 0; i < groupings->count; i++)
        group->names[i] = collector->current[groupings->by[i]]->text;
    group->rank = collector->rank;
    table_put(arena, &collector->pairs, key, arena_ref(arena, group));
    return *VECTOR_PUSH(arena, &collector->groups, struct group_sums *) = group;
}

static const rondo_source *copy_source(struct arena *arena, const rondo_source *source)
{
    rondo_source *copy = arena_copy(arena, source, sizeof *source);
    const char **texts[] = {&copy->text, &copy->file, &copy->function, &copy->module};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] == NULL ? NULL : arena_string(arena, *texts[i], strlen(*texts[i]));
    return copy;
}

static void add_to_groups(struct collector *collector, const rondo_total *total)
{
    const rondo_source *source =
        groups_by(collector, BY_SITE) ? source_lines_locate(collector->analysis, total->site) : NULL;
    if (source != NULL)
        set_name(collector, BY_SITE, source->text, total->site->index);
    if (groups_by(collector, BY_PROGRAM))
        set_name(collector, BY_PROGRAM,
                 total->process == NULL || *total->process->program == '\0' ? "?" : total->process->program, 0);
    struct group_sums *group = current_group(collector);
    if (group != NULL) {
        group->source = group->source != NULL || source == NULL ? group->source : copy_source(collector->arena, source);
        add_to(collector, group, total);
    }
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
        add_to_groups(collector, &all);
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
    set_name(collector, BY_FILE, call->file, call->token);
    if (groups_by(collector, BY_DATASET))
        set_name(collector, BY_DATASET, name_of_dataset(&collector->name, event), call->token);
    add_to_groups(collector, &(rondo_total){.depth = call->depth,
                                            .function = call->function,
                                            .count = event->count,
                                            .bytes = event->bytes,
                                            .seconds = event->seconds,
                                            .site = call->site,
                                            .process = call->process});
}

static void add_regions(struct collector *collector, int64_t rank)
{
    struct events *events = events_open(collector->analysis, rank, 0);
    struct regions regions = {.path.arena = &collector->analysis->arena};
    for (const rondo_event *event; (event = events_step(events)) != NULL;) {
        const struct facts *facts = facts_of(collector->analysis, event->call);
        if (regions_follow(&regions, facts, event->call))
            set_name(collector, BY_REGION, regions_path(&regions), 0);
        if (facts->layer != LAYER_REGION && analysis_admits(collector->analysis, event->call))
            add_event(event, collector);
    }
}

static void name_rank(struct collector *collector, int64_t rank)
{
    struct analysis *analysis = collector->analysis;
    collector->rank = (struct stats_rank){rank, collector->trace, program_of_rank(analysis->trace, rank)};
    if (groups_by(collector, BY_RANK))
        set_name(collector, BY_RANK,
                 arena_printf(&analysis->arena, "%s%s%" PRId64, collector->trace != NULL ? collector->trace : "",
                              collector->trace != NULL ? ":" : "", rank),
                 0);
    if (groups_by(collector, BY_NODE) && rondo_cursor_seek(analysis->cursor, rank))
        set_name(collector, BY_NODE, rondo_cursor_host(analysis->cursor), 0);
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
    bool by_name = groups_by(collector, BY_FILE) || groups_by(collector, BY_DATASET);
    uint32_t *alike = ARENA_NEW(&analysis->lasting, uint32_t, rondo_function_count(analysis->trace));
    for (size_t i = 0; by_name && i < rondo_function_count(analysis->trace); i++) {
        const struct facts *facts = &analysis->facts[i];
        if (groups_by(collector, BY_FILE) || facts->dataset >= 0)
            alike[i] = param_bit(facts->file) | (groups_by(collector, BY_DATASET) ? param_bit(facts->dataset) : 0);
    }
    bool has_totals = !by_name && !analysis->filter->has_pattern && !analysis->info->has_exact_times;
    collector->ranks = 1;
    bool has_one_program = !analysis->info->is_process_tree && rondo_process_count(analysis->trace) == 1;
    size_t alike_on_ranks = groups_by(collector, BY_SITE) + groups_by(collector, BY_TRACE) +
                            (groups_by(collector, BY_PROGRAM) && has_one_program);
    if (has_totals && collector->groupings.count == alike_on_ranks) {
        add_like_ranks(collector, alike);
        return;
    }
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);) {
        name_rank(collector, rank);
        analysis_check_cursor(analysis, analysis->cursor);
        if (groups_by(collector, BY_REGION))
            add_regions(collector, rank);
        else if (!has_totals)
            events_visit_loops(analysis, rank, 0, alike, add_event, collector);
        else
            rondo_cursor_totals(analysis->cursor, rank, add_total, collector);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct function_stats *a = left, *b = right;
    return a->seconds != b->seconds ? compare_descending(a->seconds, b->seconds)
                                    : strcmp(a->function->name, b->function->name);
}

static int compare_groups(const void *left, const void *right)
{
    const struct stats_group *a = left, *b = right;
    int order = compare_descending(a->seconds, b->seconds);
    for (size_t i = 0; i < MOST_GROUPINGS && order == 0 && a->names[i] != NULL; i++)
        order = strverscmp(a->names[i], b->names[i]);
    return order;
}

static int compare_ranks(const void *left, const void *right)
{
    int order = strverscmp(((const struct stats_group *)left)->names[0], ((const struct stats_group *)right)->names[0]);
    return order != 0 ? order : compare_groups(left, right);
}

static struct stats_group finish_group(struct arena *arena, const struct group_sums *sums)
{
    struct stats_group group = {{sums->names[0], sums->names[1]},
                                sums->source,
                                sums->rank,
                                sums->rows.count,
                                VECTOR_ITEMS(arena, &sums->rows, struct function_stats),
                                sums->seconds};
    sort_items(arena, group.rows, group.count, sizeof *group.rows, compare_rows);
    return group;
}

struct groupings groupings_named(struct analysis *analysis, const char *list)
{
    struct groupings groupings = {0};
    char *rest = list == NULL ? NULL : arena_printf(&analysis->lasting, "%s", list);
    for (char *name; (name = strsep(&rest, ",")) != NULL;) {
        name += strspn(name, " ");
        for (size_t length = strlen(name); length > 0 && name[length - 1] == ' ';)
            name[--length] = '\0';
        enum grouping by = BY_NOTHING;
        while (by < GROUPINGS && strcasecmp(name, GROUPING_NAMES[by]) != 0)
            by++;
        if (by == GROUPINGS)
            analysis_fail(analysis, "--by '%s' is none of site, file, dataset, rank, node, region, program and trace",
                          name);
        if (by != BY_NOTHING && (groupings.count == MOST_GROUPINGS || by == groupings.by[0]))
            analysis_fail(analysis, "--by '%s' must name one grouping, or two different ones", list);
        if (by != BY_NOTHING)
            groupings.by[groupings.count++] = by;
    }
    return groupings;
}

static struct collector open_collector(struct arena *arena, struct groupings groupings)
{
    return (struct collector){arena, groupings, .functions.arena = arena, .names = {{.arena = arena}, {.arena = arena}},
                              .name.arena = arena};
}

static void add_trace(struct collector *collector, struct analysis *analysis)
{
    size_t count = rondo_function_count(analysis->trace);
    collector->analysis = analysis;
    collector->name_of = ARENA_NEW(&analysis->lasting, size_t, count);
    for (size_t i = 0; i < count; i++)
        collector->name_of[i] = string_table_add(&collector->functions, analysis->facts[i].function->name)->index;
    source_lines_prepare(analysis);
    add_ranks(collector);
}

static struct stats finish_stats(struct collector *collector, bool is_timed, bool is_estimate)
{
    struct arena *arena = collector->arena;
    struct groupings groupings = collector->groupings;
    struct stats stats = {groupings,
                          is_timed,
                          is_estimate,
                          finish_group(arena, &collector->all),
                          collector->groups.count,
                          ARENA_NEW(arena, struct stats_group, collector->groups.count)};
    for (size_t i = 0; i < stats.group_count; i++)
        stats.groups[i] = finish_group(arena, VECTOR_ITEMS(arena, &collector->groups, struct group_sums *)[i]);
    sort_items(arena, stats.groups, stats.group_count, sizeof *stats.groups,
               groupings.by[0] == BY_RANK ? compare_ranks : compare_groups);
    return stats;
}

struct stats stats_collect(struct analysis *analysis, struct groupings groupings)
{
    struct collector collector = open_collector(&analysis->lasting, groupings);
    set_name(&collector, BY_TRACE, "", 0);
    add_trace(&collector, analysis);
    return finish_stats(&collector, analysis->info->timed, !analysis->info->has_exact_times);
}

struct set_collector {
    struct collector collector;
    bool names_ranks;
};

static void add_member(struct analysis *analysis, const struct set_member *member, void *data)
{
    struct set_collector *all = data;
    all->collector.trace = all->names_ranks ? member->name : NULL;
    set_name(&all->collector, BY_TRACE, member->name, 0);
    add_trace(&all->collector, analysis);
}

struct stats stats_collect_from(struct analysis *analysis, const struct trace_set *set, struct groupings groupings)
{
    struct set_collector all = {open_collector(&analysis->lasting, groupings), set->count > 1};
    bool is_timed = false;
    for (size_t m = 0; m < set->count; m++) {
        analyze_member(analysis, set, &set->members[m], add_member, &all);
        is_timed |= set->members[m].info->timed;
    }
    return finish_stats(&all.collector, is_timed, !set->has_exact_times);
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

static json_t *joined_json(struct arena *arena, const char *first, const char *second)
{
    return json_text(second == NULL ? first : arena_printf(arena, "%s,%s", first, second));
}

static json_t *group_json(struct arena *arena, const struct groupings *groupings, const struct stats_group *group)
{
    json_t *object = json_pack("{s:o}", "name", joined_json(arena, group->names[0], group->names[1]));
    for (size_t i = 0; i < groupings->count; i++) {
        bool is_rank = groupings->by[i] == BY_RANK;
        if (is_rank && group->rank.program != NULL)
            json_object_set_new(object, "program", json_text(group->rank.program));
        if (is_rank && group->rank.trace != NULL)
            json_object_set_new(object, "trace", json_text(group->rank.trace));
    }
    for (size_t i = 0; i < groupings->count; i++) {
        bool is_rank = groupings->by[i] == BY_RANK;
        if (groupings->count > 1 || (is_rank && group->rank.trace != NULL))
            json_object_set_new(object, GROUPING_NAMES[groupings->by[i]],
                                is_rank ? json_integer(group->rank.number) : json_text(group->names[i]));
    }
    json_object_update_new(object,
                           json_pack("{s:o*, s:o}", "source", group->source == NULL ? NULL : json_source(group->source),
                                     "calls", calls_json(group)));
    return object;
}

json_t *stats_json(struct analysis *analysis, const struct stats *stats)
{
    const struct groupings *groupings = &stats->groupings;
    json_t *object = json_pack("{s:o, s:b}", "calls", calls_json(&stats->all), "estimated", stats->is_estimate);
    if (groupings->count == 0)
        return object;
    json_t *groups = json_array();
    for (const struct stats_group *group = stats->groups; group < stats->groups + stats->group_count; group++)
        json_array_append_new(groups, group_json(&analysis->arena, groupings, group));
    json_object_set_new(object, "by",
                        joined_json(&analysis->arena, GROUPING_NAMES[groupings->by[0]],
                                    groupings->count > 1 ? GROUPING_NAMES[groupings->by[1]] : NULL));
    json_object_set_new(object, "groups", groups);
    return object;
}
