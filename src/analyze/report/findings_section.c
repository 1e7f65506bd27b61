/* The report's list of findings. */
#include "analyze/diagnose/finding_text.h"
#include "analyze/report/sections.h"

static void put_listed_finding(struct html_writer *page, const struct listed_finding *finding)
{
    html_printf(page, "<li class=\"%s\"><h3>%s <small>%s</small></h3><p>%s.", finding->score > 0.5 ? "high" : "low",
                finding->name, listed_weight(page->arena, finding, " &middot; "), html_escape(page, finding->summary));
    if (finding->remark != NULL)
        html_printf(page, " %s", finding->remark);
    html_printf(page, "</p><dl>");
    for (size_t i = 0; i < finding->fact_count; i++)
        put_fact(page, finding->facts[i].label, finding->facts[i].text);
    html_printf(page, "</dl></li>\n");
}

void put_listed_findings(struct html_writer *page, const struct listed_finding *findings, size_t count)
{
    size_t shown = 0;
    html_printf(page, "<ol class=\"findings\">");
    for (; shown < count && html_has_room(page, 60); shown++)
        put_listed_finding(page, &findings[shown]);
    html_printf(page, "</ol>\n");
    html_note(page, shown < count ? "<code>rondo diagnose</code> lists more."
                                  : "They are in order of time lost. A score above 0.5 is worth acting on.");
}

/* A job may lose much time in ways that no rule knows. */
static bool looks_healthy(const struct time_profile *times)
{
    return times != NULL &&
           times->mean[SPENT_TRANSFER] + times->mean[SPENT_WAITING] + times->mean[SPENT_IO] < 0.2 * times->whole;
}

void put_findings(struct html_writer *page, const struct diagnosis *diagnosis)
{
    html_begin_section(page, "findings", "Findings");
    html_printf(page, "<p>%s</p>\n", html_escape(page, profile_in_words(diagnosis->profile)));
    if (diagnosis->count == 0) {
        html_printf(page, "<p class=\"%s\">%s</p>\n", looks_healthy(diagnosis->times) ? "clear" : "warn",
                    page->analysis->info->timed ? html_escape(page, no_findings_in_words(diagnosis))
                                                : "The trace has no times, which findings need.");
        return;
    }
    struct listed_finding *listed = ARENA_NEW(page->arena, struct listed_finding, diagnosis->count);
    for (size_t i = 0; i < diagnosis->count; i++)
        listed[i] = finding_as_listed(page->arena, diagnosis->findings[i]);
    put_listed_findings(page, listed, diagnosis->count);
}
