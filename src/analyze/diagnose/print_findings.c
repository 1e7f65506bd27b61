/* Prints findings and views, as text and as JSON. */
#include "analyze/diagnose/finding_list.h"
#include "analyze/diagnose/finding_text.h"
#include "analyze/stats/unseen_summary.h"
#include "analyze/times/breakdown.h"
#include "analyze/times/print_waits.h"
#include "base/command/json_values.h"
#include "base/command/plain_text.h"
#include "model/events/rank_labels.h"

enum { RANKS_LISTED = 1024 };

void diagnosis_print(FILE *out, const struct diagnosis *diagnosis)
{
    struct analysis *analysis = diagnosis->profile->analysis;
    const rondo_info *info = analysis->info;
    for (const struct unseen_kind *kind = unseen_collect(analysis); kind != NULL; kind = kind->next)
        fprintf(out, "The trace is not complete. Rondo could not see %s.\n",
                plain_text(&analysis->lasting, kind->line));
    if (info->lost_calls > 0)
        fprintf(out, "The trace is not complete. It lost %s call%s.\n", format_count((double)info->lost_calls).text,
                plural((double)info->lost_calls));
    fprintf(out, "%s\nTimes are %s.%s\n\n", profile_in_words(diagnosis->profile), times_in_words(info),
            info->is_partial ? " The trace is partial." : "");
    breakdown_print(out, diagnosis->times);
    if (diagnosis->count == 0)
        fprintf(out, "\n%s\n", plain_text(&analysis->lasting, no_findings_in_words(diagnosis)));
    for (size_t i = 0; i < diagnosis->count; i++) {
        struct listed_finding listed = finding_as_listed(&analysis->lasting, diagnosis->findings[i]);
        listed_print(out, &analysis->lasting, &listed, i + 1);
    }
    if (diagnosis->times->states != NULL && info->ranks > 1)
        critical_path_print(out, diagnosis->times, 3);
}

static json_t *whole_number(double value)
{
    return json_integer((json_int_t)llround(fmin(value, 0x1p62)));
}

static json_t *ranks_json(struct arena *arena, struct rank_list list, bool has_worst_first)
{
    json_t *ranks = json_array();
    if (has_worst_first && list.count > 0)
        json_array_append_new(ranks, json_integer(list.worst));
    for (size_t i = 0; i < list.runs.count; i++) {
        struct rank_run run = VECTOR_ITEMS(arena, &list.runs, struct rank_run)[i];
        for (int64_t rank = run.first; rank <= run.last && json_array_size(ranks) < RANKS_LISTED; rank++)
            if (!has_worst_first || rank != list.worst)
                json_array_append_new(ranks, json_integer(rank));
    }
    return ranks;
}

static json_t *causes_json(struct arena *arena, const struct finding *finding)
{
    json_t *stretches = json_array();
    for (size_t i = 0; i < finding->stretches.count; i++) {
        const struct stretch *stretch = &VECTOR_ITEMS(arena, &finding->stretches, struct stretch)[i];
        json_array_append_new(stretches,
                              json_pack("{s:o, s:o, s:o, s:o, s:f}", "text", json_text(stretch->text), "function",
                                        text_or_null(stretch->function), "from", text_or_null(stretch->from), "to",
                                        text_or_null(stretch->to), "seconds", stretch->seconds));
    }
    return json_pack("{s:o, s:I, s:o}", "culprits", ranks_json(arena, finding->culprits, true), "culprit_count",
                     (json_int_t)finding->culprits.count, "stretches", stretches);
}

json_t *finding_json(const struct finding *finding)
{
    struct arena *arena = &finding->profile->analysis->lasting;
    const rondo_source *source = finding_source(finding);
    json_t *files = json_array(), *ranks = ranks_json(arena, finding->ranks, false), *sites = json_array();
    for (size_t i = 0; i < finding->file_count; i++)
        json_array_append_new(files, json_text(finding->files[i]));
    for (size_t i = 0; i < finding->sources.count; i++)
        json_array_append_new(sites, json_text(VECTOR_ITEMS(arena, &finding->sources, const rondo_source *)[i]->text));
    const struct function_count *counts = VECTOR_ITEMS(arena, &finding->functions, struct function_count);
    json_t *functions = json_object();
    for (size_t i = 0; i < finding->functions.count; i++)
        json_object_set_new(
            functions, counts[i].name,
            json_pack("{s:o, s:o}", "count", whole_number(counts[i].calls), "bytes", whole_number(counts[i].bytes)));
    json_t *object = json_pack(
        "{s:s, s:f, s:f, s:f, s:f, s:f, s:f, s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:o, s:o, s:o, s:o, s:o, "
        "s:s, s:o, s:o}",
        "rule", finding->name, "score", finding->score, "likelihood", finding->likelihood, "seconds", finding->seconds,
        "share", finding->share, "start", finding->from, "end", finding->to, "summary", json_text(finding->summary),
        "advice", json_text(finding->advice), "files", files, "file_count", whole_number(finding->all_files), "pattern",
        json_text(finding->pattern), "ranks", ranks, "rank_count", (json_int_t)finding->ranks.count, "site",
        json_text(source->text), "source", json_source(source), "sites", sites, "calls", whole_number(counts->calls),
        "bytes", whole_number(counts->bytes), "call", counts->name, "functions", functions, "explained_by",
        text_or_null(finding->cause == NULL ? NULL : finding->cause->name));
    const char *program = finding->worst == NULL
                              ? NULL
                              : program_of_rank(finding->profile->analysis->trace, finding->worst->usage.slowest.rank);
    if (program != NULL)
        json_object_set_new(object, "program", json_text(program));
    json_object_update_new(object, causes_json(arena, finding));
    return object;
}

json_t *diagnosis_json(const struct diagnosis *diagnosis)
{
    const struct io_profile *profile = diagnosis->profile;
    json_t *unseen = unseen_json(unseen_collect(profile->analysis)), *findings = json_array();
    for (size_t i = 0; i < diagnosis->count; i++)
        json_array_append_new(findings, finding_json(diagnosis->findings[i]));
    json_t *object =
        json_pack("{s:b, s:o, s:f, s:f, s:b, s:o}", "complete", profile->analysis->info->complete, "unseen", unseen,
                  "seconds", profile->seconds, "io_seconds", profile->times[0].slowest.seconds, "estimated",
                  !profile->analysis->info->has_exact_times, "findings", findings);
    if (diagnosis->times != NULL) {
        json_object_update_new(object, breakdown_json(diagnosis->times));
        json_object_set_new(object, "critical_path", critical_path_json(diagnosis->times));
    }
    return object;
}

void view_print(FILE *out, const struct diagnosis *diagnosis, enum view_id view)
{
    struct analysis *analysis = diagnosis->profile->analysis;
    const struct view_table *table = &diagnosis->views[view];
    fprintf(out, "%5s %10s %11s %14s %9s %12s %10s %7s  %s\n", "score", "bytes",
            analysis->info->has_exact_times ? "time/rank" : "~time/rank", "operations", "files", "bandwidth",
            "transfer", "ranks", VIEW_NAMES[view]);
    for (const struct view_row *row = table->rows; row < table->rows + table->count; row++) {
        const double *metrics = row->metrics;
        fprintf(out, "%5.2f %10s %11s %14s %9s %12s %10s %7s  %*s%s%s\n", row->score,
                format_bytes(metrics[M_BYTES]).text, format_seconds(metrics[M_SECONDS]).text,
                format_count(metrics[M_OPERATIONS]).text, format_count(metrics[M_FILES]).text,
                format_rate(metrics[M_BANDWIDTH]).text, format_bytes(metrics[M_SIZE]).text,
                format_count(metrics[M_RANKS]).text, row->level > 0 ? 2 * row->level - 2 : 0, "",
                plain_text(&analysis->lasting, row->label),
                row->is_explained ? "  (most ranks, at good bandwidth)" : "");
    }
}

json_t *view_json(const struct diagnosis *diagnosis, enum view_id view)
{
    const struct view_table *table = &diagnosis->views[view];
    json_t *rows = json_array();
    for (const struct view_row *row = table->rows; row < table->rows + table->count; row++) {
        json_t *object = json_pack("{s:o, s:f, s:b}", "group", json_text(row->label), "score", row->score, "explained",
                                   row->is_explained);
        for (enum metric m = 0; m < METRICS; m++)
            json_object_set_new(object, METRIC_NAMES[m],
                                m == M_SECONDS || m == M_BANDWIDTH || m == M_SIZE ? json_real(row->metrics[m])
                                                                                  : whole_number(row->metrics[m]));
        if (view != VIEW_FILE)
            json_object_update_new(object, json_pack("{s:f, s:f}", "from", row->from, "to", row->to));
        if (view == VIEW_TIME)
            json_object_set_new(object, "level", json_integer(row->level));
        json_array_append_new(rows, object);
    }
    return json_pack("{s:s, s:b, s:o}", "view", VIEW_NAMES[view], "estimated",
                     !diagnosis->profile->analysis->info->has_exact_times, "groups", rows);
}
