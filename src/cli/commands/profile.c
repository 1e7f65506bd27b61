/* rondo profile: the call tree, with computation, MPI, waiting and I/O time. */
#include "analyze/times/breakdown.h"
#include "analyze/times/profile_tree.h"
#include "cli/cli.h"

/* Without --all, smaller parts of the run are left out. */
static const double SHOWN_SHARE = 0.002;

static void show_profile(struct analysis *analysis, void *data)
{
    struct request *request = data;
    if (request_has(request, "json") && request_has(request, "folded"))
        analysis_fail(analysis, "give either --json or --folded");
    analysis_need_times(analysis);
    const struct profile_tree *tree = profile_tree_build(analysis);
    if (tree == NULL)
        return;
    if (request_has(request, "json")) {
        print_result(analysis, profile_tree_json(tree));
    } else if (request_has(request, "folded")) {
        profile_tree_print_folded(stdout, tree);
    } else {
        breakdown_print(stdout, tree->profile);
        putchar('\n');
        profile_tree_print(stdout, tree, request_has(request, "all") ? 0 : SHOWN_SHARE);
    }
}

const struct command PROFILE_COMMAND = {
    .name = "profile",
    .summary = "Show the call tree, with computation, MPI, waiting and I/O time",
    .help = "Usage: rondo profile [--all] [--folded] [--exe PATH]... [--json] [--rank LIST] [--layer LIST] [--file "
            "REGEX] TRACE\n"
            "Prints the program's functions as a tree, with the mean, least and greatest time of a rank in each.\n"
            "Computation is charged to the two lines between which it ran. --layer and --file leave it out.\n\n"
            "  --all          also print the parts that take under 0.2% of the run\n"
            "  --folded       print folded stacks with microseconds, for flame graphs\n" EXE_HELP
            "  --json         print one JSON object\n" EACH_CALL_HELP PROGRESS_HELP FILTER_HELP "\n"
            "Examples:\n"
            "  rondo profile job.rondo\n"
            "  rondo profile --folded job.rondo | flamegraph.pl > job.svg\n",
    .options = {FLAG("json"), FILTER_OPTIONS, FLAG("all"), FLAG("folded"), WITH_VALUE("exe"), FLAG("each-call"),
                FLAG("progress")},
    .trace_count = 1,
    .parallel_use = PARALLEL,
    .analyze = show_profile,
};
