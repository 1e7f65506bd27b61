/* rondo diagnose: what is slow, and which line to fix. */
#include "analyze/flow/workflow_diagnosis.h"
#include "cli/cli.h"

#include <stdlib.h>

struct thresholds request_thresholds(struct analysis *analysis, const struct request *request)
{
    struct thresholds thresholds = DEFAULT_THRESHOLDS;
    for (const char *const *text = request_values(request, "threshold"); *text != NULL; text++)
        if (!thresholds_set(&thresholds, *text, analysis->error))
            analysis_fail(analysis, "%s", analysis->error->message);
    return thresholds;
}

/* Returns VIEWS if no view is asked for. */
static enum view_id chosen_view(struct analysis *analysis, const char *name)
{
    if (name == NULL)
        return VIEWS;
    for (enum view_id view = 0; view < VIEWS; view++)
        if (strcmp(name, VIEW_NAMES[view]) == 0 || (view == VIEW_PROCESS && strcmp(name, "rank") == 0) ||
            (view == VIEW_SIZE && is_among(name, "transfer-size,transfer")))
            return view;
    analysis_fail(analysis, "--view '%s' is none of time, process, file, size and bandwidth", name);
}

static double highest_allowed(struct analysis *analysis, const char *text)
{
    char *end = NULL;
    double score = text == NULL ? 1 : strtod(text, &end);
    if (text != NULL && (end == text || *end != '\0' || !(score >= 0 && score <= 1)))
        analysis_fail(analysis, "--fail-above '%s' is not a score from 0 to 1", text);
    return score;
}

static void judge_top_finding(struct request *request, const char *name, double score, double allowed)
{
    request->found_difference = score > allowed;
    if (request->found_difference && fflush(stdout) == 0)
        fprintf(stderr, "rondo: %s scores %.2f, which is above %g\n", name, score, allowed);
}

static void diagnose_workflow(struct analysis *analysis, struct request *request, double allowed)
{
    struct flow_options options = request_flow_options(analysis, request);
    if (request_has(request, "view"))
        analysis_fail(analysis, "--view splits the calls of one trace, and %zu were given", request->set.count);
    for (const struct set_member *member = request->set.members; member < request->set.members + request->set.count;
         member++)
        if (!member->info->timed)
            analysis_fail(analysis, "this needs times, and %s has none; 'rondo flow' does without", member->path);
    struct workflow_diagnosis diagnosis = workflow_diagnose(analysis, &request->set, &options);
    if (diagnosis.flow == NULL)
        return;
    if (request_has(request, "json"))
        print_result(analysis, workflow_diagnosis_json(&diagnosis));
    else
        workflow_diagnosis_print(stdout, &diagnosis);
    if (diagnosis.count > 0)
        judge_top_finding(request, diagnosis.findings->name, diagnosis.findings->score, allowed);
}

static void show_diagnosis(struct analysis *analysis, void *data)
{
    struct request *request = data;
    struct thresholds thresholds = request_thresholds(analysis, request);
    enum view_id view = chosen_view(analysis, request_value(request, "view"));
    double allowed = highest_allowed(analysis, request_value(request, "fail-above"));
    if (request->set.count > 1) {
        diagnose_workflow(analysis, request, allowed);
        return;
    }
    analysis_need_times(analysis);
    const struct time_profile *times = time_profile_build(analysis, NULL);
    if (times == NULL)
        return;
    struct diagnosis diagnosis = diagnose(io_profile_build(analysis, 0, 0), times, &thresholds);
    if (request_has(request, "json"))
        print_result(analysis, view == VIEWS ? diagnosis_json(&diagnosis) : view_json(&diagnosis, view));
    else if (view == VIEWS)
        diagnosis_print(stdout, &diagnosis);
    else
        view_print(stdout, &diagnosis, view);
    if (diagnosis.count > 0)
        judge_top_finding(request, diagnosis.findings[0]->name, diagnosis.findings[0]->score, allowed);
}

const struct command DIAGNOSE_COMMAND = {
    .name = "diagnose",
    .summary = "Say what is slow, and which line to fix",
    .help =
        "Usage: rondo diagnose [--view VIEW] [--threshold NAME=VALUE]... [--fail-above SCORE] [--exe PATH]... "
        "[--json]\n"
        "                      [--shared DIR]... [--rank LIST] [--layer LIST] [--file REGEX] TRACE...\n"
        "Says where the job's time went, and lists its bottlenecks in I/O, MPI and load balance, with the one that\n"
        "loses most time first. A score above 0.5 is worth acting on. Several traces, or a directory of them, are\n"
        "diagnosed as one workflow.\n\n"
        "  --view VIEW    print the calls split by time, process, file, size or bandwidth\n" THRESHOLD_HELP
        "  --fail-above S exit with 1 if a finding scores more than this\n" SHARED_HELP EXE_HELP
        "  --json         print one JSON object\n" EACH_CALL_HELP PROGRESS_HELP FILTER_HELP "\n"
        "The thresholds are min-share=2%, full-share=15%, min-seconds=0.005, min-calls=100, min-syncs=10,\n"
        "small=1MiB, stdio-volume=4MiB, random=20%, misaligned=10%, redundant=20%, single-writer=90%,\n"
        "imbalance=15%, many-ranks=8, many-files=100, chunking=2, amplification=3, mpi-share=10%,\n"
        "mpi-seconds=0.02, stalled=50%, small-message=1KiB, flow-bytes=64KiB and many-steps=3.\n\n"
        "Examples:\n"
        "  rondo diagnose job.rondo\n"
        "  rondo diagnose --view time job.rondo\n"
        "  rondo diagnose --threshold small=64KiB --fail-above 0.5 job.rondo\n",
    .options = {FLAG("json"), FILTER_OPTIONS, WITH_VALUE("view"), WITH_VALUE("threshold"), WITH_VALUE("fail-above"),
                WITH_VALUE("exe"), WITH_VALUE("shared"), FLAG("each-call"), FLAG("progress")},
    .trace_count = 1,
    .takes = MORE_TRACES,
    .parallel_use = PARALLEL,
    .analyze = show_diagnosis,
};
