#include "analyze/diagnose/finding_list.h"

#include "analyze/diagnose/finding_text.h"
#include "base/command/plain_text.h"

void listed_add_fact(struct listed_finding *finding, const char *label, const char *text)
{
    if (finding->fact_count < COUNT_OF(finding->facts))
        finding->facts[finding->fact_count++] = (struct finding_fact){label, text};
}

static const char *lines_in_words(struct arena *arena, const struct finding *finding)
{
    const rondo_source *const *sources =
        VECTOR_ITEMS(&finding->profile->analysis->lasting, &finding->sources, const rondo_source *);
    const char *text = "";
    for (size_t i = 0; i < finding->sources.count; i++)
        text = FORMAT("%s%s%s", text, i == 0 ? "" : i == 1 ? "; also " : ", ", sources[i]->text);
    return text;
}

struct listed_finding finding_as_listed(struct arena *arena, const struct finding *finding)
{
    struct analysis *analysis = finding->profile->analysis;
    struct arena *own = &analysis->lasting;
    struct listed_finding listed = {finding->name,    FORMAT("%s", finding->summary), NULL, finding->score,
                                    finding->seconds, .share = finding->share};
    if (finding->cause != NULL)
        listed.remark = FORMAT("These are the calls of %s above, so the time is not lost twice.", finding->cause->name);
    listed_add_fact(&listed, "Line", lines_in_words(arena, finding));
    if (finding->all_files > 1)
        listed_add_fact(&listed, "Files",
                        FORMAT("%s (%s in all)", finding->pattern, format_count(finding->all_files).text));
    else if (finding->all_files > 0)
        listed_add_fact(&listed, "File", FORMAT("%s", finding->pattern));
    for (size_t i = 0; cause_in_words(own, finding, i) != NULL; i++)
        listed_add_fact(&listed, i == 0 ? "Cause" : "", FORMAT("%s", cause_in_words(own, finding, i)));
    listed_add_fact(&listed, "When",
                    FORMAT("from %s to %s, on %s", format_seconds(finding->from).text, format_seconds(finding->to).text,
                           ranks_in_words(analysis, finding->ranks)));
    listed_add_fact(&listed, "Fix", FORMAT("%s", finding->advice));
    return listed;
}

const char *listed_weight(struct arena *arena, const struct listed_finding *finding, const char *separator)
{
    return FORMAT("%s%s%s, %s of the run", finding->is_no_loss ? "" : FORMAT("score %.2f%s", finding->score, separator),
                  format_seconds(finding->seconds).text, finding->is_no_loss ? "" : " lost",
                  format_percent(finding->share).text);
}

void listed_print(FILE *out, struct arena *arena, const struct listed_finding *finding, size_t number)
{
    fprintf(out, "\n%zu. %s: %s\n   %s.\n", number, finding->name, listed_weight(arena, finding, ", "),
            plain_text(arena, finding->summary));
    if (finding->remark != NULL)
        fprintf(out, "   %s\n", finding->remark);
    for (const struct finding_fact *fact = finding->facts; fact < finding->facts + finding->fact_count; fact++)
        fprintf(out, "   %-6s %s\n", fact->label[0] == '\0' ? "" : FORMAT("%s:", fact->label),
                plain_text(arena, fact->text));
}
