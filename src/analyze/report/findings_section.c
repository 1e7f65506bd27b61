/* The report's list of findings. */
#include "analyze/diagnose/finding_text.h"
#include "analyze/report/sections.h"

void put_finding(struct html_writer *page, const struct finding *finding)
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
