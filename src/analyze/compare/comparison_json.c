/* Makes the JSON of a comparison of two runs. docs/comparing.md lists the keys. */
#include "analyze/compare/run_comparison.h"
#include "analyze/times/breakdown.h"
#include "base/command/json_values.h"

static json_t *run_json(const struct compared_run *run)
{
    json_t *times = run->diagnosis.times == NULL ? NULL : breakdown_json(run->diagnosis.times);
    json_t *object = json_pack("{s:I, s:f, s:b, s:o, s:o, s:O?}", "ranks", (json_int_t)run->info->ranks, "seconds",
                               run->info->seconds, "estimated", !run->info->has_exact_times, "nodes",
                               run->nodes > 0 ? json_integer((json_int_t)run->nodes) : json_null(), "command",
                               json_text(run->info->command), "breakdown", json_object_get(times, "breakdown"));
    json_decref(times);
    return object;
}

static json_t *totals_json(uint64_t count, uint64_t bytes, double seconds)
{
    return json_pack("{s:I, s:I, s:f}", "count", (json_int_t)count, "bytes", (json_int_t)bytes, "seconds", seconds);
}

static json_t *calls_json(const struct run_comparison *comparison)
{
    json_t *calls = json_object();
    for (size_t i = 0; i < comparison->function_count; i++) {
        const struct function_change *row = &comparison->functions[i];
        json_object_set_new(calls, row->function->name,
                            json_pack("{s:s, s:b, s:o, s:o}", "layer", row->function->layer, "equal",
                                      !totals_differ(row), "a",
                                      totals_json(row->of[0].count, row->of[0].bytes, row->of[0].seconds), "b",
                                      totals_json(row->of[1].count, row->of[1].bytes, row->of[1].seconds)));
    }
    return calls;
}

static json_t *files_json(const struct file_pair *pair)
{
    return json_pack("{s:o, s:o}", "a", text_or_null(pair->names[0]), "b", text_or_null(pair->names[1]));
}

static json_t *values_json(const struct hint_values *values)
{
    json_t *list = json_array();
    for (size_t i = 0; i < smaller(values->count, NAMED_VALUES); i++)
        json_array_append_new(list, json_text(values->first[i]));
    return list;
}

static json_t *hint_json(const struct hint_change *change)
{
    const char *status = change->of[0].count == 0 ? "added" : change->of[1].count == 0 ? "removed" : "changed";
    json_t *targets = json_array();
    for (size_t i = 0; i < smaller(change->target_count, NAMED_TARGETS); i++)
        json_array_append_new(targets, json_pack("{s:o, s:o}", "files", files_json(change->targets[i].files), "dataset",
                                                 text_or_null(change->targets[i].dataset)));
    return json_pack("{s:o, s:s, s:s, s:o, s:o, s:o, s:I}", "name", json_text(change->name), "source",
                     HINT_SOURCE_KEYS[change->source], "status", status, "a", values_json(&change->of[0]), "b",
                     values_json(&change->of[1]), "targets", targets, "target_count", (json_int_t)change->target_count);
}

static json_t *sizes_json(const struct transfer_sizes *sizes)
{
    if (sizes->calls == 0)
        return json_null();
    json_t *object = totals_json(sizes->calls, sizes->bytes, sizes->seconds);
    json_object_update_new(object, json_pack("{s:I, s:f, s:I}", "min", (json_int_t)sizes->least, "mean",
                                             mean_size(sizes), "max", (json_int_t)sizes->greatest));
    return object;
}

static json_t *size_change_json(const struct size_change *change)
{
    return json_pack("{s:s, s:s, s:o, s:o, s:o}", "call", change->function->name, "layer", change->function->layer,
                     "files", files_json(change->files), "a", sizes_json(&change->of[0]), "b",
                     sizes_json(&change->of[1]));
}

static json_t *loss_json(const struct finding *finding)
{
    if (finding == NULL)
        return json_null();
    return json_pack("{s:f, s:f, s:f, s:o, s:o, s:o, s:s?}", "seconds", finding->seconds, "share", finding->share,
                     "score", finding->score, "site", json_text(finding_source(finding)->text), "pattern",
                     json_text(finding->pattern), "summary", json_text(finding->summary), "explained_by",
                     finding->cause == NULL ? NULL : finding->cause->name);
}

static json_t *finding_change_json(const struct finding_change *change)
{
    return json_pack("{s:s, s:s, s:o, s:o}", "rule", latest_finding(change)->name, "status", finding_status(change),
                     "a", loss_json(change->of[0]), "b", loss_json(change->of[1]));
}

json_t *comparison_json(const struct run_comparison *comparison)
{
    json_t *hints = json_array(), *sizes = json_array(), *findings = comparison->is_timed ? json_array() : json_null();
    for (size_t i = 0; i < comparison->hints.count; i++)
        json_array_append_new(hints, hint_json(comparison->hints.items[i]));
    for (size_t i = 0; i < comparison->sizes.count; i++)
        json_array_append_new(sizes, size_change_json(comparison->sizes.items[i]));
    for (size_t i = 0; i < comparison->findings.count; i++)
        json_array_append_new(findings, finding_change_json(&comparison->findings.items[i]));
    return json_pack("{s:b, s:o, s:o, s:o, s:o, s:o, s:o}", "equal", comparison->is_equal, "a",
                     run_json(&comparison->runs[0]), "b", run_json(&comparison->runs[1]), "hints", hints, "sizes",
                     sizes, "findings", findings, "calls", calls_json(comparison));
}
