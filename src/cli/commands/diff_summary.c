/* rondo diff --summary: what changed between two runs. */
#include "analyze/compare/run_comparison.h"
#include "cli/cli.h"

struct summary {
    struct request *request;
    struct analysis second;
    bool is_equal;
};

static void compare(struct analysis *analysis, void *data)
{
    struct summary *summary = data;
    const struct request *request = summary->request;
    struct comparison_options options = {{request->operands.items[0], request->operands.items[1]},
                                         request_thresholds(analysis, request),
                                         {request->map_count, request->maps}};
    const struct run_comparison *comparison = compare_runs(analysis, &summary->second, &options);
    summary->is_equal = comparison->is_equal;
    if (request_has(request, "json"))
        print_result(analysis, comparison_json(comparison));
    else
        comparison_print(stdout, comparison);
}

enum status run_diff_summary(struct request *request)
{
    struct analysis first = request_analysis(request, 0);
    struct summary summary = {request, .second = request_analysis(request, 1)};
    bool done = analysis_try(&first, compare, &summary);
    analysis_close(&summary.second);
    analysis_close(&first);
    return !done ? STATUS_FAILED : summary.is_equal ? STATUS_DONE : STATUS_DIFFERENT;
}
