#include "analyze/flow/workflow_diagnosis.h"

#include "analyze/diagnose/finding_text.h"
#include "analyze/flow/print_flow.h"
#include "base/command/json_values.h"
#include "base/sort.h"

#include <math.h>

/* One rule's findings at one line of one program. The text is that of the trace that loses most. */
struct common_finding {
    struct listed_finding worst;
    double seconds, likelihood;
    size_t traces;
    const struct set_member *latest;
};

struct workflow_findings {
    struct arena *arena;
    const struct thresholds *thresholds;
    struct string_table common;
};

static void release_findings(void *data)
{
    const struct workflow_findings *findings = data;
    for (size_t i = 0; i < findings->common.words.count; i++)
        json_decref(ITEM_OF(string_table_at(&findings->common, i), struct common_finding)->worst.json);
}

static void add_finding(struct workflow_findings *findings, const struct set_member *member, struct finding *finding)
{
    struct analysis *analysis = finding->profile->analysis;
    struct arena *arena = findings->arena;
    const rondo_process *process =
        rondo_rank_process(member->trace, finding->worst != NULL ? finding->worst->usage.slowest.rank : 0);
    const char *program = process != NULL ? process->program : rondo_process_at(member->trace, 0)->program;
    const char *key =
        arena_printf(&analysis->lasting, "%s %s %s", finding->name, program, finding_source(finding)->text);
    struct common_finding *common = ITEM_OF(string_table_add(&findings->common, key), struct common_finding);
    /* Two findings of one trace are about different files, and stay apart. */
    while (common->latest == member)
        common = ITEM_OF(string_table_add(&findings->common, key = arena_printf(&analysis->lasting, "%s'", key)),
                         struct common_finding);
    common->latest = member;
    common->seconds += finding->seconds;
    if (common->traces++ > 0 && finding->seconds <= common->worst.seconds)
        return;
    finding->from += member->offset;
    finding->to += member->offset;
    json_decref(common->worst.json);
    common->likelihood = finding->likelihood;
    common->worst = finding_as_listed(arena, finding);
    common->worst.json = finding_json(finding);
    json_object_update_new(common->worst.json,
                           json_pack("{s:o, s:o}", "trace", json_text(member->name), "program", json_text(program)));
    struct finding_fact fix = common->worst.facts[--common->worst.fact_count];
    listed_add_fact(&common->worst, "Trace", FORMAT("%s (%s)", member->name, program));
    listed_add_fact(&common->worst, fix.label, fix.text);
}

static void diagnose_member(struct analysis *analysis, const struct set_member *member, void *data)
{
    struct workflow_findings *findings = data;
    const struct time_profile *times = member->info->timed ? time_profile_build(analysis, NULL) : NULL;
    if (times == NULL)
        return;
    struct diagnosis diagnosis = diagnose(io_profile_build(analysis, 0, 0), times, findings->thresholds);
    for (size_t i = 0; i < diagnosis.count; i++)
        add_finding(findings, member, diagnosis.findings[i]);
}

static struct listed_finding weighed(const struct workflow_findings *findings, const struct common_finding *common,
                                     double whole)
{
    struct arena *arena = findings->arena;
    struct listed_finding finding = common->worst;
    finding.seconds = common->seconds;
    finding.share = fmin(1, ratio_of(common->seconds, whole));
    finding.score = score_of(findings->thresholds, finding.share, common->likelihood);
    if (common->traces > 1)
        finding.remark = FORMAT("%s traces have this finding. The time is their sum, and the rest is of the worst.",
                                format_count((double)common->traces).text);
    json_object_update_new(finding.json, json_pack("{s:f, s:f, s:I}", "seconds", finding.seconds, "share",
                                                   finding.share, "trace_count", (json_int_t)common->traces));
    return finding;
}

static int greatest_loss_first(const void *left, const void *right)
{
    const struct listed_finding *a = left, *b = right;
    return a->is_no_loss != b->is_no_loss ? a->is_no_loss - b->is_no_loss : compare_descending(a->seconds, b->seconds);
}

struct workflow_diagnosis workflow_diagnose(struct analysis *analysis, const struct trace_set *set,
                                            const struct flow_options *options)
{
    struct arena *arena = &analysis->lasting;
    struct workflow_findings *findings = ARENA_NEW(arena, struct workflow_findings, 1);
    *findings = (struct workflow_findings){arena, &options->thresholds, STRING_TABLE_OF(arena, struct common_finding)};
    analysis_defer(analysis, release_findings, findings);
    for (size_t m = 0; m < set->count; m++)
        analyze_member(analysis, set, &set->members[m], diagnose_member, findings);
    if (analysis->parallel->rank != 0)
        return (struct workflow_diagnosis){0};
    const struct flow *flow = flow_build(analysis, set, options);
    struct workflow_diagnosis diagnosis = {
        flow, 0, ARENA_NEW(arena, struct listed_finding, findings->common.words.count + flow->finding_count)};
    for (size_t i = 0; i < findings->common.words.count; i++)
        diagnosis.findings[diagnosis.count++] =
            weighed(findings, ITEM_OF(string_table_at(&findings->common, i), struct common_finding), set->busy_seconds);
    for (size_t i = 0; i < flow->finding_count; i++)
        diagnosis.findings[diagnosis.count++] = flow->findings[i];
    sort_items(arena, diagnosis.findings, diagnosis.count, sizeof *diagnosis.findings, greatest_loss_first);
    /* The scores are kept in the order of the lost times. */
    for (size_t i = 0; i < diagnosis.count; i++) {
        struct listed_finding *finding = &diagnosis.findings[i];
        finding->score = i == 0 ? finding->score : fmin(finding->score, finding[-1].score);
        json_object_set_new(finding->json, "score", json_real(finding->score));
    }
    return diagnosis;
}

void workflow_diagnosis_print(FILE *out, const struct workflow_diagnosis *diagnosis)
{
    const struct flow *flow = diagnosis->flow;
    flow_print_caveats(out, flow);
    fprintf(out, "%s\nTimes are %s, and count from the start of the first trace.\n", flow_in_words(flow),
            set_times_in_words(flow->set));
    if (diagnosis->count == 0)
        fputs("\nNo findings.\n", out);
    for (size_t i = 0; i < diagnosis->count; i++)
        listed_print(out, flow->arena, &diagnosis->findings[i], i + 1);
}

json_t *workflow_diagnosis_json(const struct workflow_diagnosis *diagnosis)
{
    const struct flow *flow = diagnosis->flow;
    json_t *findings = json_array();
    bool is_complete = flow->caveats.count == 0;
    for (size_t i = 0; i < diagnosis->count; i++)
        json_array_append(findings, diagnosis->findings[i].json);
    for (size_t i = 0; i < flow->step_count; i++)
        is_complete &= !flow->steps[i]->is_untraced;
    return json_pack("{s:b, s:f, s:b, s:o, s:o}", "complete", is_complete, "seconds", flow_seconds(flow), "estimated",
                     !flow->set->has_exact_times, "traces", flow_traces_json(flow->set), "findings", findings);
}
