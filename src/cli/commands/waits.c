/* rondo waits: which lines wait, for whom, and why. */
#include "analyze/times/print_waits.h"
#include "cli/cli.h"
#include "model/stored_form.h"

static void show_waits(struct analysis *analysis, void *data)
{
    struct request *request = data;
    bool lists_each = request_has(request, "each"), is_json = request_has(request, "json");
    analysis_need_times(analysis);
    if (lists_each && request_has(request, "estimate"))
        analysis_fail(analysis, "give either --each or --estimate");
    if (request_has(request, "estimate"))
        stored_drop_exact_times(request->traces[0]);
    if (lists_each && !analysis->info->has_exact_times)
        analysis_fail(analysis, "--each needs exact times; record with RONDO_TIMING=exact");
    if (!lists_each && request_has(request, "rank"))
        analysis_fail(analysis, "--rank chooses among single waits, and needs --each");
    const struct time_profile *profile = time_profile_build(analysis, NULL);
    if (profile == NULL)
        return;
    if (lists_each && profile->states == NULL)
        analysis_fail(
            analysis,
            "--each needs the matching MPI calls of all ranks, up to 50 million; this trace lacks them, or has more");
    if (lists_each)
        each_wait_print(stdout, profile, is_json);
    else if (is_json)
        print_result(analysis, waits_json(profile, delays_find(profile)));
    else
        waits_print(stdout, profile, delays_find(profile));
}

const struct command WAITS_COMMAND = {
    .name = "waits",
    .summary = "List the lines that wait, their causes, and the critical path",
    .help = "Usage: [mpiexec -n K] rondo waits [--each [--rank LIST] | --estimate] [--exe PATH]... [--json] TRACE\n"
            "Lists the calls in which ranks wait for each other or for locks, with the rank and the work that they\n"
            "wait for. With exact times it matches every message and collective, and adds the critical path.\n\n"
            "  --each         print every single wait, with its root cause; needs exact times\n"
            "  --rank LIST    only the waits of these ranks, such as 0,2-5 or 0-60:4\n"
            "  --estimate     ignore exact times, to see how good the estimates for this program are\n" EXE_HELP
            "  --json         print one JSON object, or with --each one for each wait\n" PROGRESS_HELP "\n"
            "Examples:\n"
            "  rondo waits job.rondo\n"
            "  mpiexec -n 16 rondo waits --each exact.rondo\n",
    .options = {FLAG("json"), FLAG("each"), FLAG("estimate"), WITH_VALUE("rank"), WITH_VALUE("exe"), FLAG("progress")},
    .trace_count = 1,
    .parallel_use = PARALLEL,
    .analyze = show_waits,
};
