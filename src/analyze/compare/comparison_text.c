#include "analyze/compare/comparison_text.h"

#include "analyze/diagnose/finding_text.h"
#include "analyze/times/breakdown.h"

#include <inttypes.h>

struct amount_text format_time_change(double seconds)
{
    struct amount_text change;
    snprintf(change.text, sizeof change.text, "%s%.40s",
             seconds < 0   ? "-"
             : seconds > 0 ? "+"
                           : "",
             format_seconds(fabs(seconds)).text);
    return change;
}

bool comparison_shows(const struct run_comparison *comparison, enum spent kind)
{
    for (const struct compared_run *run = comparison->runs; run < comparison->runs + RUNS; run++)
        if (run->diagnosis.times != NULL && breakdown_shows(run->diagnosis.times, kind))
            return true;
    return false;
}

static const char *time_in_words(const struct run_comparison *comparison)
{
    struct arena *arena = comparison->arena;
    const struct compared_run *runs = comparison->runs;
    double a = run_seconds(&runs[0]), b = run_seconds(&runs[1]), most = 0;
    if (isnan(a) || isnan(b))
        return "";
    const char *part = "";
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++) {
        double change = mean_spent(&runs[1], kind) - mean_spent(&runs[0], kind);
        if (fabs(change) > most) {
            most = fabs(change);
            part = FORMAT("; %s changed most (%s)", SPENT_TITLES[kind], format_time_change(change).text);
        }
    }
    return FORMAT("The run time went from %s to %s (%+.0f%%)%s. ", format_seconds(a).text, format_seconds(b).text,
                  100 * (b - a) / a, part);
}

/* Appends an item such as "2 hints" to a list, unless the count is 0. */
static const char *with_count(struct arena *arena, const char *list, size_t count, const char *thing)
{
    return count == 0 ? list
                      : FORMAT("%s, %s %s%s", list, format_count((double)count).text, thing, plural((double)count));
}

static const char *with_hints(struct arena *arena, const char *list, struct hint_changes hints)
{
    enum { NAMED_HINTS = 3 };
    struct string_table names = {.arena = arena};
    for (size_t i = 0; i < hints.count; i++)
        string_table_add(&names, hints.items[i]->name);
    size_t count = names.words.count;
    list = with_count(arena, list, count, "hint");
    for (size_t i = 0; i < smaller(count, NAMED_HINTS); i++)
        list = FORMAT("%s%s%s", list, i == 0 ? " (" : ", ", string_table_at(&names, i)->text);
    return count == 0 ? list : FORMAT("%s%s)", list, count > NAMED_HINTS ? ", ..." : "");
}

const char *comparison_in_words(const struct run_comparison *comparison)
{
    struct arena *arena = comparison->arena;
    const struct compared_run *runs = comparison->runs;
    size_t functions = 0, added = 0, gone = 0;
    for (size_t i = 0; i < comparison->function_count; i++)
        functions += totals_differ(&comparison->functions[i]);
    for (size_t i = 0; i < comparison->findings.count; i++) {
        added += comparison->findings.items[i].of[0] == NULL;
        gone += comparison->findings.items[i].of[1] == NULL;
    }
    const char *list = "";
    if (runs[0].info->ranks != runs[1].info->ranks)
        list = FORMAT(", %" PRId64 " to %" PRId64 " ranks", runs[0].info->ranks, runs[1].info->ranks);
    if (runs[0].nodes != runs[1].nodes && runs[0].nodes > 0 && runs[1].nodes > 0)
        list = FORMAT("%s, %zu to %zu nodes", list, runs[0].nodes, runs[1].nodes);
    if (strcmp(runs[0].info->command, runs[1].info->command) != 0)
        list = FORMAT("%s, the command line", list);
    list = with_hints(arena, list, comparison->hints);
    list = with_count(arena, list, comparison->sizes.count, "transfer size");
    list = with_count(arena, list, functions, "function total");
    list = with_count(arena, list, added, "new finding");
    list = gone == 0 ? list : FORMAT("%s gone", with_count(arena, list, gone, "finding"));
    return list[0] == '\0' ? FORMAT("%sThe ranks, hints and transfer sizes are the same.", time_in_words(comparison))
                           : FORMAT("%sChanges: %s.", time_in_words(comparison), list + strlen(", "));
}

const char *run_warning(const struct run_comparison *comparison, size_t run)
{
    struct arena *arena = comparison->arena;
    const rondo_info *info = comparison->runs[run].info;
    const char *fault = info->is_partial          ? "is partial"
                        : info->is_filtered       ? "was filtered"
                        : !info->complete         ? "is not complete"
                        : info->lossy_percent > 0 ? "has rounded counts and sizes"
                                                  : NULL;
    return fault == NULL ? NULL : FORMAT("Trace %c %s; 'rondo info' says more.", "AB"[run], fault);
}

static const char *with_rest(struct arena *arena, const char *list, size_t named, size_t count)
{
    return named < count ? FORMAT("%s and %s more", list, format_count((double)(count - named)).text) : list;
}

const char *values_in_words(struct arena *arena, const struct hint_values *values)
{
    size_t named = smaller(values->count, NAMED_VALUES);
    const char *list = "(not set)";
    for (size_t i = 0; i < named; i++)
        list = i == 0 ? values->first[0] : FORMAT("%s, %s", list, values->first[i]);
    return with_rest(arena, list, named, values->count);
}

const char *targets_in_words(struct arena *arena, const struct hint_change *change)
{
    size_t named = smaller(change->target_count, 3);
    const char *list = "";
    for (size_t i = 0; i < named; i++) {
        const struct hint_target *target = &change->targets[i];
        list = FORMAT("%s%s%s", list, i == 0 ? "" : ", ", target->dataset != NULL ? target->dataset : "");
        if (target->dataset == NULL || i + 1 == named || target[1].files != target->files || target[1].dataset == NULL)
            list =
                FORMAT("%s%s%s", list, target->dataset != NULL ? " in " : "", file_pair_in_words(arena, target->files));
    }
    return with_rest(arena, list, named, change->target_count);
}

const char *size_files_in_words(struct arena *arena, const struct size_change *change)
{
    struct file_pair used = *change->files;
    for (size_t run = 0; run < RUNS; run++)
        used.names[run] = change->of[run].calls > 0 ? used.names[run] : NULL;
    return file_pair_in_words(arena, &used);
}

const char *sizes_in_words(struct arena *arena, const struct size_change *change, size_t run)
{
    const struct transfer_sizes *sizes = &change->of[run];
    struct amount_text mean = format_bytes(mean_size(sizes));
    if (sizes->calls == 0)
        return "-";
    /* Rounding must not hide the change. */
    if (strcmp(mean.text, format_bytes(mean_size(&change->of[1 - run])).text) == 0)
        return FORMAT("%s B", format_count(mean_size(sizes)).text);
    return sizes->least == sizes->greatest ? FORMAT("%s", mean.text)
                                           : FORMAT("%s (%s to %s)", mean.text, format_bytes((double)sizes->least).text,
                                                    format_bytes((double)sizes->greatest).text);
}
