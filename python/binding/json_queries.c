/* Runs the analyses whose results are small enough to pass to Python as JSON. */
#include "analyze/counters/counters.h"
#include "analyze/diagnose/findings.h"
#include "analyze/diagnose/mpi_heat_map.h"
#include "analyze/flow/print_flow.h"
#include "analyze/flow/workflow_diagnosis.h"
#include "analyze/stats/stats.h"
#include "analyze/stats/trace_info.h"
#include "analyze/times/breakdown.h"
#include "analyze/times/profile_tree.h"
#include "base/command/output_permissions.h"
#include "binding.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

struct query {
    const char *query_name;
    options options;
    FILE *out;
    const struct trace_set *set;
};

const char *option_value(options options, const char *name)
{
    const char *value = NULL;
    for (; *options != NULL; options += 2)
        value = strcmp(options[0], name) == 0 ? options[1] : value;
    return value;
}

void options_apply(struct analysis *analysis, options options)
{
    struct vector programs = {0};
    bool is_sound = true;
    for (; *options != NULL && is_sound; options += 2) {
        if (strcmp(options[0], "rank") == 0)
            is_sound = filter_add_ranks(analysis->filter, options[1], analysis->error);
        else if (strcmp(options[0], "layer") == 0)
            is_sound = filter_add_layers(analysis->filter, options[1], analysis->error);
        else if (strcmp(options[0], "file") == 0)
            is_sound = filter_set_pattern(analysis->filter, options[1], analysis->error);
        else if (strcmp(options[0], "exe") == 0)
            *VECTOR_PUSH(&analysis->lasting, &programs, const char *) = options[1];
    }
    if (!is_sound ||
        (analysis->trace != NULL && !filter_check_ranks(analysis->filter, analysis->trace, analysis->error)))
        analysis_fail(analysis, "%s", analysis->error->message);
    *VECTOR_PUSH(&analysis->lasting, &programs, const char *) = NULL;
    analysis->programs = VECTOR_ITEMS(&analysis->lasting, &programs, const char *);
    if (analysis->trace != NULL)
        analysis->facts = facts_gather(&analysis->lasting, analysis->trace, analysis->filter);
}

static size_t number_of(options options, const char *name)
{
    return option_value(options, name) == NULL ? 0 : strtoul(option_value(options, name), NULL, 10);
}

static json_t *query_info(struct analysis *analysis, options options)
{
    (void)options;
    json_t *info = info_json(analysis->trace, analysis->error);
    if (info == NULL)
        analysis_fail(analysis, "%s", analysis->error->message);
    return info;
}

static json_t *query_stats(struct analysis *analysis, options options)
{
    struct stats stats = stats_collect(analysis, groupings_named(analysis, option_value(options, "by")));
    return stats_json(analysis, &stats);
}

static struct thresholds thresholds_of(struct analysis *analysis, options options)
{
    struct thresholds thresholds = DEFAULT_THRESHOLDS;
    const char *text = option_value(options, "threshold");
    if (text != NULL && !thresholds_set(&thresholds, text, analysis->error))
        analysis_fail(analysis, "%s", analysis->error->message);
    return thresholds;
}

static struct diagnosis diagnosis_of(struct analysis *analysis, options options)
{
    struct thresholds thresholds = thresholds_of(analysis, options);
    const struct time_profile *times = analysis->info->timed ? time_profile_build(analysis, NULL) : NULL;
    return diagnose(io_profile_build(analysis, 0, 0), times, &thresholds);
}

static json_t *query_findings(struct analysis *analysis, options options)
{
    analysis_need_times(analysis);
    struct diagnosis diagnosis = diagnosis_of(analysis, options);
    return diagnosis_json(&diagnosis);
}

static json_t *query_profile(struct analysis *analysis, options options)
{
    (void)options;
    analysis_need_times(analysis);
    return profile_tree_json(profile_tree_build(analysis));
}

static json_t *query_breakdown(struct analysis *analysis, options options)
{
    (void)options;
    analysis_need_times(analysis);
    return breakdown_json(time_profile_build(analysis, NULL));
}

/* Describes one job for the fleet view: its findings, without source lines, and its numbers of files. */
static json_t *query_survey(struct analysis *analysis, options options)
{
    analysis->skips_lines = true;
    struct diagnosis diagnosis = diagnosis_of(analysis, options);
    const struct string_table *families = &diagnosis.profile->files.families;
    double files = 0, shared = 0;
    for (size_t i = 0; i < families->words.count; i++) {
        const struct family *family = ITEM_OF(string_table_at(families, i), struct family);
        files += sums_transfers(&family->usage.sums) > 0 ? family->files : 0;
        shared += sums_transfers(&family->usage.sums) > 0 ? family->shared_files : 0;
    }
    const struct usage *all = &diagnosis.profile->times[0];
    json_t *survey = diagnosis_json(&diagnosis);
    json_object_update_new(survey, json_pack("{s:f, s:f, s:I}", "files", files, "shared_files", shared, "io_ranks",
                                             (json_int_t)all->ranks));
    return survey;
}

static json_t *query_heat(struct analysis *analysis, options options)
{
    analysis_need_times(analysis);
    const struct io_profile *profile =
        io_profile_build(analysis, number_of(options, "rows"), number_of(options, "bins"));
    mpi_heat_add(profile);
    json_t *ranks = json_array(), *cells = json_array();
    for (size_t row = 0; row < profile->heat_rows; row++)
        json_array_append_new(ranks, json_integer(first_rank_of(row, analysis->info->ranks, profile->heat_rows)));
    for (const struct heat *heat = profile->heat; heat < profile->heat + profile->heat_rows * profile->heat_columns;
         heat++)
        json_array_append_new(cells,
                              json_pack("[f, f, f]", heat->bytes[OP_READ], heat->bytes[OP_WRITE], heat->seconds));
    return json_pack("{s:o, s:o}", "ranks", ranks, "cells", cells);
}

static void add_calls(const rondo_total *total, void *calls)
{
    *(uint64_t *)calls += total->count;
}

/* Splits the ranks into ranges [first, last]. A range ends once it holds as many calls as the option "calls" says. */
static json_t *query_partitions(struct analysis *analysis, options options)
{
    struct vector bounds = {0};
    uint64_t calls = 0, enough = number_of(options, "calls");
    for (int64_t rank = -1, first = -1; analysis_next_rank(analysis, &rank);) {
        if (first < 0)
            *VECTOR_PUSH(&analysis->lasting, &bounds, struct rank_run) = (struct rank_run){first = rank, rank};
        VECTOR_ITEMS(&analysis->lasting, &bounds, struct rank_run)[bounds.count - 1].last = rank;
        rondo_cursor_totals(analysis->cursor, rank, add_calls, &calls);
        first = calls >= enough ? -1 : first;
        calls = calls >= enough ? 0 : calls;
    }
    json_t *runs = json_array();
    for (size_t i = 0; i < bounds.count; i++) {
        struct rank_run run = VECTOR_ITEMS(&analysis->lasting, &bounds, struct rank_run)[i];
        json_array_append_new(runs, json_pack("[I, I]", (json_int_t)run.first, (json_int_t)run.last));
    }
    return runs;
}

static void write_answer(struct analysis *analysis, const struct query *query, json_t *value)
{
    if (value == NULL)
        analysis_fail(analysis, "there is no answer to '%s'", query->query_name);
    json_write(query->out, value, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(value);
}

static void answer(struct analysis *analysis, void *data)
{
    static const struct {
        const char *name;
        json_t *(*answer)(struct analysis *, options);
    } QUESTIONS[] = {{"info", query_info},       {"stats", query_stats},        {"findings", query_findings},
                     {"survey", query_survey},   {"heat", query_heat},          {"partitions", query_partitions},
                     {"profile", query_profile}, {"breakdown", query_breakdown}};
    const struct query *query = data;
    options_apply(analysis, query->options);
    if (option_value(query->options, "most-walked") != NULL)
        analysis->most_walked = number_of(query->options, "most-walked");
    if (is_among(query->query_name, "records,totals")) {
        unsigned parts = strcmp(query->query_name, "records") == 0 ? PART_RECORDS : PART_TOTALS;
        bool is_per_rank = option_value(query->options, "per-rank") != NULL;
        counters_print_json(query->out, counters_collect(analysis, counter_detail_for(parts, is_per_rank)), parts);
        return;
    }
    json_t *value = NULL;
    for (size_t i = 0; i < COUNT_OF(QUESTIONS); i++)
        value =
            strcmp(query->query_name, QUESTIONS[i].name) == 0 ? QUESTIONS[i].answer(analysis, query->options) : value;
    write_answer(analysis, query, value);
}

static void answer_of_several(struct analysis *analysis, void *data)
{
    const struct query *query = data;
    const char *name = query->query_name;
    struct vector shared = {0};
    options_apply(analysis, query->options);
    for (options option = query->options; *option != NULL; option += 2)
        if (strcmp(option[0], "shared") == 0)
            *VECTOR_PUSH(&analysis->lasting, &shared, const char *) = option[1];
    *VECTOR_PUSH(&analysis->lasting, &shared, const char *) = NULL;
    struct flow_options rules = {thresholds_of(analysis, query->options),
                                 VECTOR_ITEMS(&analysis->lasting, &shared, const char *)};
    json_t *value = strcmp(name, "traces") == 0 ? flow_traces_json(query->set) : NULL;
    if (strcmp(name, "flow") == 0) {
        value = flow_json(flow_build(analysis, query->set, &rules));
    } else if (strcmp(name, "stats") == 0) {
        struct stats stats =
            stats_collect_from(analysis, query->set, groupings_named(analysis, option_value(query->options, "by")));
        value = stats_json(analysis, &stats);
    } else if (strcmp(name, "findings") == 0) {
        struct workflow_diagnosis diagnosis = workflow_diagnose(analysis, query->set, &rules);
        value = workflow_diagnosis_json(&diagnosis);
    }
    write_answer(analysis, query, value);
}

static char *ask(const rondo_trace *trace, const struct trace_set *set, const char *query_name, options options,
                 rondo_error *error)
{
    char *text = NULL;
    size_t size;
    struct filter filter = {0};
    struct query query = {query_name, options, open_memstream(&text, &size), set};
    struct analysis analysis = {trace, error, .filter = &filter};
    /* The Python program may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    bool done = query.out != NULL && analysis_try(&analysis, set != NULL ? answer_of_several : answer, &query);
    uselocale(before);
    if (plain != NULL)
        freelocale(plain);
    analysis_close(&analysis);
    filter_free(&filter);
    if (query.out == NULL || (ferror(query.out) | fclose(query.out)) != 0)
        done = set_error(error, "%s", ARENA_NO_MEMORY);
    if (done)
        return text;
    free(text);
    return NULL;
}

char *binding_ask(const rondo_trace *trace, const char *query_name, options options, rondo_error *error)
{
    return ask(trace, NULL, query_name, options, error);
}

char *binding_ask_of_several(const char *const *paths, const char *query_name, options options, rondo_error *error)
{
    struct trace_set set;
    char *text = trace_set_open(&set, paths, error) ? ask(NULL, &set, query_name, options, error) : NULL;
    trace_set_close(&set);
    return text;
}

void binding_free(char *answer)
{
    free(answer);
}

int binding_limit_mode(const char *path, unsigned wanted, const char *const *traces)
{
    return permissions_follow_at(path, wanted, traces) ? 0 : errno;
}
