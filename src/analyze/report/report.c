#include "analyze/report/report.h"

#include "analyze/diagnose/finding_text.h"
#include "analyze/report/sections.h"
#include "analyze/stats/unseen_summary.h"
#include "base/embed_file.h"
#include "config.h"

#include <time.h>

EMBED_TEXT(REPORT_STYLE, "src/analyze/report/report.css");
EMBED_TEXT(REPORT_SCRIPT, "src/analyze/report/report.js");

static void put_fact(struct html_writer *page, const char *name, const char *text)
{
    if (text != NULL && text[0] != '\0')
        html_printf(page, "<div><dt>%s</dt><dd>%s</dd></div>", name, html_escape(page, text));
}

static void put_finding(struct html_writer *page, const struct finding *finding)
{
    double files = finding->all_files;
    html_printf(page, "<li class=\"%s\"><h3>%s <small>score %.2f &middot; %s lost, %s of the run</small></h3><p>%s.",
                finding->score > 0.5 ? "high" : "low", finding->name, finding->score,
                format_seconds(finding->seconds).text, format_percent(finding->share).text,
                html_escape(page, finding->summary));
    if (finding->cause != NULL)
        html_printf(page, " These are the calls of %s above, so the time is not lost twice.", finding->cause->name);
    html_printf(page, "</p><dl>");
    for (size_t i = 0; i < smaller(finding->sources.count, 3); i++)
        put_fact(page, i == 0 ? "Line" : "Also",
                 VECTOR_ITEMS(page->arena, &finding->sources, const rondo_source *)[i]->text);
    if (files > 1)
        put_fact(page, "Files",
                 arena_printf(page->arena, "%s (%s in all)", finding->pattern, format_count(files).text));
    else if (files > 0)
        put_fact(page, "File", finding->pattern);
    for (size_t i = 0; cause_in_words(page->arena, finding, i) != NULL; i++)
        put_fact(page, i == 0 ? "Cause" : "", cause_in_words(page->arena, finding, i));
    put_fact(page, "When",
             arena_printf(page->arena, "from %s to %s, on %s", format_seconds(finding->from).text,
                          format_seconds(finding->to).text, ranks_in_words(page->arena, finding->ranks)));
    put_fact(page, "Fix", finding->advice);
    html_printf(page, "</dl></li>\n");
}

/* A job may lose much time in ways that no rule knows. */
static bool looks_healthy(const struct time_profile *times)
{
    return times != NULL &&
           times->mean[SPENT_TRANSFER] + times->mean[SPENT_WAITING] + times->mean[SPENT_IO] < 0.2 * times->whole;
}

void put_findings(struct html_writer *page, const struct diagnosis *diagnosis)
{
    size_t shown = 0;
    html_begin_section(page, "findings", "Findings");
    html_printf(page, "<p>%s</p>\n", html_escape(page, profile_in_words(diagnosis->profile)));
    if (diagnosis->count == 0) {
        html_printf(page, "<p class=\"%s\">%s</p>\n", looks_healthy(diagnosis->times) ? "clear" : "warn",
                    page->analysis->info->timed ? html_escape(page, no_findings_in_words(diagnosis))
                                                : "The trace has no times, which findings need.");
        return;
    }
    html_printf(page, "<ol class=\"findings\">");
    for (; shown < diagnosis->count && html_has_room(page, 60); shown++)
        put_finding(page, diagnosis->findings[shown]);
    html_printf(page, "</ol>\n");
    html_note(page, shown < diagnosis->count ? "<code>rondo diagnose</code> lists more."
                                             : "They are in order of time lost. A score above 0.5 is worth acting on.");
}

/* A long command line is left to the line below the headline. */
static const char *headline_of(struct html_writer *page)
{
    enum { LONGEST = 60 };
    const char *command = page->analysis->info->command;
    if (strlen(command) <= LONGEST)
        return command[0] != '\0' ? command : "A job";
    return basename(arena_string(page->arena, command, strcspn(command, " ")));
}

static void put_job(struct html_writer *page, const struct report_options *options)
{
    const rondo_info *info = page->analysis->info;
    time_t seconds = (time_t)(info->start_time / 1000000000);
    char date[64] = "";
    struct tm parts;
    if (info->start_time != 0 && gmtime_r(&seconds, &parts) != NULL)
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", &parts);
    html_printf(page, "<header><h1>%s</h1><dl class=\"job\">", html_escape(page, headline_of(page)));
    put_fact(page, info->is_process_tree ? "Processes" : "Ranks", format_count((double)info->ranks).text);
    put_fact(page, "Ran for", info->seconds > 0 ? format_seconds(info->seconds).text : "");
    put_fact(page, "Started", date);
    put_fact(page, "User", info->user);
    put_fact(page, "Job", info->job_id);
    put_fact(page, "Calls", format_count((double)info->calls).text);
    put_fact(page, "Trace", format_bytes((double)info->bytes_total).text);
    put_fact(page, "Times", times_in_words(info));
    html_printf(page, "</dl>\n");
    if (info->command[0] != '\0' && headline_of(page) != info->command)
        html_printf(page, "<details class=\"command\"><summary>Command line</summary><code>%s</code></details>",
                    html_escape(page, info->command));
    if (options->filters[0] != '\0')
        html_printf(page, "<p class=\"warn\">Only calls that pass <code>%s</code> are counted.</p>",
                    html_escape(page, options->filters));
    for (const struct unseen_kind *kind = unseen_collect(page->analysis); kind != NULL; kind = kind->next)
        html_printf(page, "<p class=\"warn\">The trace is not complete. Rondo could not see %s.</p>",
                    html_escape(page, kind->line));
    if (info->is_partial || info->lost_calls > 0)
        html_printf(page, "<p class=\"warn\">The trace is %s; <code>rondo info</code> says more.</p>",
                    info->is_partial ? "partial" : "incomplete");
    if (info->is_filtered)
        html_printf(page, "<p class=\"warn\">A filter has left calls out of this trace.</p>");
    if (info->lossy_percent > 0)
        html_printf(page, "<p class=\"warn\">Counts and sizes may be rounded by up to %g%%.</p>", info->lossy_percent);
}

struct slice report_make(struct analysis *analysis, const struct report_options *options)
{
    struct arena *arena = &analysis->lasting;
    struct html_writer body = {analysis, arena, .html.arena = arena, .contents.arena = arena}, page = body;
    const struct io_profile *profile = io_profile_build(analysis, HEAT_ROWS, HEAT_COLUMNS);
    const struct profile_tree *tree = analysis->info->timed ? profile_tree_build(analysis) : NULL;
    const struct time_profile *times = tree == NULL ? NULL : tree->profile;
    struct diagnosis diagnosis = diagnose(profile, times, &options->thresholds);
    struct counters *counters =
        counters_collect(analysis, analysis->filter->has_pattern ? DETAIL_OF_FILES : DETAIL_OF_TOTALS);
    put_breakdown(&body, times);
    put_findings(&body, &diagnosis);
    put_rank_breakdown(&body, times);
    put_flame_graph(&body, tree);
    put_waiting(&body, times);
    put_communication(&body, &diagnosis);
    put_summary(&body, profile, counters);
    put_heat_map(&body, profile);
    put_layers(&body, profile);
    put_graph(&body, &options->mapping);
    put_loops(&body);
    put_datasets(&body, profile);
    put_files(&body, profile);
    if (analysis->filter->has_pattern)
        put_file_counters(&body, counters);

    html_printf(&page,
                "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                "<link rel=\"icon\" href=\"data:,\"><title>Rondo: %s</title>\n<style>\n%s</style></head><body>\n",
                html_escape(&page, headline_of(&page)), REPORT_STYLE);
    put_job(&page, options);
    html_printf(&page, "<nav>%.*s</nav></header>\n<main>", (int)body.contents.size, body.contents.data);
    write_bytes(&page.html, body.html.data, body.html.size);
    html_printf(&page,
                "</section></main>\n<footer>Rondo " RONDO_VERSION "</footer>\n<script>\n%s</script></body></html>\n",
                REPORT_SCRIPT);
    return buffer_slice(&page.html);
}
