/* The frame of the page, with its heading and its findings. */
#include "analyze/report/report.h"

#include "analyze/diagnose/finding_text.h"
#include "analyze/report/sections.h"
#include "analyze/stats/unseen_summary.h"
#include "base/embed_file.h"
#include "config.h"

#include <time.h>

EMBED_TEXT(REPORT_STYLE, "src/analyze/report/report.css");
EMBED_TEXT(REPORT_SCRIPT, "src/analyze/report/report.js");

static void put_fact(struct sheet *sheet, const char *name, const char *text)
{
    if (text != NULL && text[0] != '\0')
        put(sheet, "<div><dt>%s</dt><dd>%s</dd></div>", name, as_text(sheet, text));
}

static void put_finding(struct sheet *sheet, const struct finding *finding)
{
    double files = finding->all_files;
    put(sheet, "<li class=\"%s\"><h3>%s <small>score %.2f &middot; %s lost, %s of the run</small></h3><p>%s.",
        finding->score > 0.5 ? "high" : "low", finding->rule->name, finding->score, in_seconds(finding->seconds).text,
        in_percent(finding->share).text, as_text(sheet, finding->summary));
    if (finding->cause != NULL)
        put(sheet, " These are the calls of %s above, so the time is not lost twice.", finding->cause->rule->name);
    put(sheet, "</p><dl>");
    for (size_t i = 0; i < smaller(finding->sources.count, 3); i++)
        put_fact(sheet, i == 0 ? "Line" : "Also",
                 VECTOR_ITEMS(sheet->arena, &finding->sources, const rondo_source *)[i]->text);
    if (files > 1)
        put_fact(sheet, "Files", analysis_print(sheet->arena, "%s (%s in all)", finding->pattern, in_full(files).text));
    else if (files > 0)
        put_fact(sheet, "File", finding->pattern);
    put_fact(sheet, "When",
             analysis_print(sheet->arena, "from %s to %s, on %s", in_seconds(finding->from).text,
                            in_seconds(finding->to).text, ranks_in_words(sheet->arena, finding)));
    put_fact(sheet, "Fix", finding->advice);
    put(sheet, "</dl></li>\n");
}

void put_findings(struct sheet *sheet, const struct diagnosis *diagnosis)
{
    size_t shown = 0;
    begin_section(sheet, "findings", "Findings");
    put(sheet, "<p>%s</p>\n", as_text(sheet, census_in_words(diagnosis->census)));
    if (diagnosis->count == 0) {
        put(sheet, "<p class=\"clear\">%s</p>\n",
            sheet->analysis->info->timed ? as_text(sheet, no_findings_in_words(diagnosis->census))
                                         : "The trace has no times, which findings need.");
        return;
    }
    put(sheet, "<ol class=\"findings\">");
    for (; shown < diagnosis->count && has_room(sheet, 60); shown++)
        put_finding(sheet, diagnosis->findings[shown]);
    put(sheet, "</ol>\n");
    put_note(sheet, shown < diagnosis->count ? "<code>rondo diagnose</code> lists more."
                                             : "They are in order of time lost. A score above 0.5 is worth acting on.");
}

static void put_job(struct sheet *sheet, const struct report_wishes *wishes)
{
    const rondo_info *info = sheet->analysis->info;
    time_t seconds = (time_t)(info->start_time / 1000000000);
    char date[64] = "";
    struct tm parts;
    if (info->start_time != 0 && gmtime_r(&seconds, &parts) != NULL)
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", &parts);
    put(sheet, "<header><h1>%s</h1><dl class=\"job\">",
        as_text(sheet, info->command[0] != '\0' ? info->command : "A job"));
    put_fact(sheet, info->is_process_tree ? "Processes" : "Ranks", in_full((double)info->ranks).text);
    put_fact(sheet, "Ran for", info->seconds > 0 ? in_seconds(info->seconds).text : "");
    put_fact(sheet, "Started", date);
    put_fact(sheet, "User", info->user);
    put_fact(sheet, "Job", info->job_id);
    put_fact(sheet, "Calls", in_full((double)info->calls).text);
    put_fact(sheet, "Trace", in_bytes((double)info->bytes_total).text);
    put_fact(sheet, "Times", times_in_words(info));
    put(sheet, "</dl>\n");
    if (wishes->filters[0] != '\0')
        put(sheet, "<p class=\"warn\">Only calls that pass <code>%s</code> are counted.</p>",
            as_text(sheet, wishes->filters));
    for (const struct unseen_kind *kind = unseen_collect(sheet->analysis); kind != NULL; kind = kind->next)
        put(sheet, "<p class=\"warn\">The trace is not complete. Rondo could not see %s.</p>",
            as_text(sheet, kind->line));
    if (info->is_partial || info->lost_calls > 0)
        put(sheet, "<p class=\"warn\">The trace is %s; <code>rondo info</code> says more.</p>",
            info->is_partial ? "partial" : "incomplete");
    if (info->is_filtered)
        put(sheet, "<p class=\"warn\">A filter has left calls out of this trace.</p>");
    if (info->lossy_percent > 0)
        put(sheet, "<p class=\"warn\">Counts and sizes may be rounded by up to %g%%.</p>", info->lossy_percent);
}

struct slice report_make(struct analysis *analysis, const struct report_wishes *wishes)
{
    struct arena *arena = &analysis->lasting;
    struct sheet body = {analysis, arena, .html.arena = arena, .contents.arena = arena}, page = body;
    const struct census *census = census_take(analysis, HEAT_ROWS, HEAT_COLUMNS);
    struct diagnosis diagnosis = diagnose(census, &wishes->thresholds);
    struct counters *counters = counters_collect(analysis, false);
    put_findings(&body, &diagnosis);
    put_summary(&body, census, counters);
    put_heat_map(&body, census);
    put_layers(&body, census);
    put_matrix(&body);
    put_graph(&body, &wishes->mapping);
    put_loops(&body);
    put_datasets(&body, census);
    put_files(&body, census);
    if (analysis->filter->has_pattern)
        put_file_counters(&body, counters);

    put(&page,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<link rel=\"icon\" href=\"data:,\"><title>Rondo: %s</title>\n<style>\n%s</style></head><body>\n",
        as_text(&page, analysis->info->command), REPORT_STYLE);
    put_job(&page, wishes);
    put(&page, "<nav>%.*s</nav></header>\n<main>", (int)body.contents.size, body.contents.data);
    write_bytes(&page.html, body.html.data, body.html.size);
    put(&page, "</section></main>\n<footer>Rondo " RONDO_VERSION "</footer>\n<script>\n%s</script></body></html>\n",
        REPORT_SCRIPT);
    return buffer_slice(&page.html);
}
