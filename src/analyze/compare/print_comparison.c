/* Prints a comparison of two runs as text. */
#include "analyze/compare/comparison_text.h"
#include "base/command/plain_text.h"

#include <inttypes.h>

enum { SIZES_PRINTED = 20, HINTS_PRINTED = 50 };

static struct amount_text known(double value, struct amount_text (*in_words)(double))
{
    return isnan(value) ? (struct amount_text){"-"} : in_words(value);
}

static void print_rest(FILE *out, size_t printed, size_t count)
{
    if (printed < count)
        fprintf(out, "  and %s more, which --json lists\n", format_count((double)(count - printed)).text);
}

static void print_time(FILE *out, const char *indent, const char *title, double a, double b)
{
    fprintf(out, "%s%-*s %10s %10s %10s\n", indent, 22 - (int)strlen(indent), title, known(a, format_seconds).text,
            known(b, format_seconds).text, known(b - a, format_time_change).text);
}

static void print_runs(FILE *out, const struct run_comparison *comparison)
{
    const struct compared_run *a = &comparison->runs[0], *b = &comparison->runs[1];
    fprintf(out, "\n%22s %10s %10s %10s\n", "", "A", "B", "change");
    print_time(out, "", "Run time", run_seconds(a), run_seconds(b));
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        if (comparison_shows(comparison, kind))
            print_time(out, "  ", SPENT_TITLES[kind], mean_spent(a, kind), mean_spent(b, kind));
    fprintf(out, "%-22s %10" PRId64 " %10" PRId64 "\n",
            a->info->is_process_tree && b->info->is_process_tree ? "Processes" : "Ranks", a->info->ranks,
            b->info->ranks);
    fprintf(out, "%-22s %10s %10s\n", "Nodes", known(a->nodes > 0 ? (double)a->nodes : NAN, format_count).text,
            known(b->nodes > 0 ? (double)b->nodes : NAN, format_count).text);
    if (strcmp(a->info->command, b->info->command) != 0)
        fprintf(out, "\nCommand line\n  A: %s\n  B: %s\n", plain_text(comparison->arena, a->info->command),
                plain_text(comparison->arena, b->info->command));
}

static void print_hints(FILE *out, struct arena *arena, struct hint_changes hints)
{
    size_t printed = smaller(hints.count, HINTS_PRINTED);
    fputs(printed > 0 ? "\nHints\n" : "", out);
    for (size_t i = 0; i < printed; i++) {
        const struct hint_change *change = hints.items[i];
        fprintf(out, "  %s: %s -> %s\n    %s%s%s\n", plain_text(arena, change->name),
                plain_text(arena, values_in_words(arena, &change->of[0])),
                plain_text(arena, values_in_words(arena, &change->of[1])), HINT_SOURCE_TITLES[change->source],
                change->target_count > 0 ? " on " : "", plain_text(arena, targets_in_words(arena, change)));
    }
    print_rest(out, printed, hints.count);
}

static void print_sizes(FILE *out, const struct run_comparison *comparison)
{
    struct arena *arena = comparison->arena;
    size_t printed = smaller(comparison->sizes.count, SIZES_PRINTED);
    fputs(printed > 0 ? "\nTransfer sizes\n" : "", out);
    for (size_t i = 0; i < printed; i++) {
        const struct size_change *change = comparison->sizes.items[i];
        const char *files = size_files_in_words(arena, change);
        fprintf(out, "  %s%s%s\n", plain_text(arena, change->function->name), files[0] != '\0' ? " on " : "",
                plain_text(arena, files));
        for (size_t run = 0; run < RUNS; run++) {
            const struct transfer_sizes *sizes = &change->of[run];
            fprintf(out, "    %c: %s call%s", "AB"[run], format_count((double)sizes->calls).text,
                    plural((double)sizes->calls));
            if (sizes->calls > 0)
                fprintf(out, " of %s", sizes_in_words(arena, change, run));
            if (sizes->calls > 0 && comparison->runs[run].info->timed)
                fprintf(out, " in %s", format_seconds(sizes->seconds).text);
            fputc('\n', out);
        }
    }
    print_rest(out, printed, comparison->sizes.count);
}

static void print_findings(FILE *out, const struct run_comparison *comparison)
{
    struct arena *arena = comparison->arena;
    if (!comparison->is_timed)
        fputs("\nFindings are not compared, since they need times in both traces.\n", out);
    fputs(comparison->findings.count > 0 ? "\nFindings\n" : "", out);
    for (size_t i = 0; i < comparison->findings.count; i++) {
        const struct finding_change *change = &comparison->findings.items[i];
        const struct finding *finding = latest_finding(change);
        fprintf(out, "  %s (%s): ", finding->name, finding_status(change));
        if (change->of[0] != NULL && change->of[1] != NULL)
            fprintf(out, "%s -> ", format_seconds(change->of[0]->seconds).text);
        fprintf(out, "%s lost at %s%s%s\n    %s.\n", format_seconds(finding->seconds).text,
                plain_text(arena, finding_source(finding)->text), finding->pattern[0] != '\0' ? " on " : "",
                plain_text(arena, finding->pattern), plain_text(arena, finding->summary));
        if (finding->cause != NULL)
            fprintf(out, "    These are the calls of %s, so the time is not lost twice.\n", finding->cause->name);
    }
}

static void print_seconds(FILE *out, double a, double b)
{
    char first[64] = "-", second[64] = "-", change[64] = "-";
    if (!isnan(a))
        snprintf(first, sizeof first, "%.6f", a);
    if (!isnan(b))
        snprintf(second, sizeof second, "%.6f", b);
    if (a > 0 && b > 0)
        snprintf(change, sizeof change, "%+.0f%%", 100 * (b - a) / a);
    fprintf(out, " %12s %12s %8s\n", first, second, change);
}

static const char *heading_of(const struct compared_run *run)
{
    return run->info->timed && !run->info->has_exact_times ? "~seconds" : "seconds";
}

static void print_functions(FILE *out, const struct run_comparison *comparison)
{
    const struct compared_run *a = &comparison->runs[0], *b = &comparison->runs[1];
    const struct function_change *end = comparison->functions + comparison->function_count;
    int width = (int)strlen("(run time)");
    for (const struct function_change *row = comparison->functions; row < end; row++)
        width = (int)larger((size_t)width, strlen(row->function->name));
    fprintf(out, "  %-*s %12s %12s %15s %15s %10s A %10s B %8s\n", width, "function", "count A", "count B", "bytes A",
            "bytes B", heading_of(a), heading_of(b), "change");
    for (const struct function_change *row = comparison->functions; row < end; row++) {
        fprintf(out, "%c %-*s %12" PRIu64 " %12" PRIu64 " %15" PRIu64 " %15" PRIu64, totals_differ(row) ? '*' : ' ',
                width, row->function->name, row->of[0].count, row->of[1].count, row->of[0].bytes, row->of[1].bytes);
        print_seconds(out, if_run_is_timed(a, row->of[0].seconds), if_run_is_timed(b, row->of[1].seconds));
    }
    fprintf(out, "%c %-*s %12" PRId64 " %12" PRId64 "\n", a->info->ranks != b->info->ranks ? '*' : ' ', width,
            "(ranks)", a->info->ranks, b->info->ranks);
    fprintf(out, "  %-*s %57s", width, "(run time)", "");
    print_seconds(out, a->info->seconds, b->info->seconds);
}

void comparison_print(FILE *out, const struct run_comparison *comparison)
{
    print_functions(out, comparison);
    fprintf(out, "\n%s\n", plain_text(comparison->arena, comparison_in_words(comparison)));
    for (size_t run = 0; run < RUNS; run++)
        if (run_warning(comparison, run) != NULL)
            fprintf(out, "%s\n", run_warning(comparison, run));
    print_runs(out, comparison);
    print_hints(out, comparison->arena, comparison->hints);
    print_sizes(out, comparison);
    print_findings(out, comparison);
}
