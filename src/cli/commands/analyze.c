/* rondo analyze: runs plugins on a trace. */
#include "analyze/plugin/plugin_loader.h"
#include "cli/cli.h"

static void run_plugins(struct analysis *analysis, void *data)
{
    struct request *request = data;
    struct plugin_options order = {request_values(request, "plugin"), request_values(request, "arg"),
                                   request_has(request, "json")};
    if (order.names[0] == NULL)
        analysis_fail(analysis, "analyze needs --plugin; see 'rondo analyze --help'");
    plugins_run(analysis, &order);
}

const struct command ANALYZE_COMMAND = {
    .name = "analyze",
    .summary = "Run event-handler plugins on a trace",
    .help = "Usage: [mpiexec -n K] rondo analyze --plugin PLUGIN... [--arg KEY=VALUE]... [OPTION...] TRACE\n"
            "Hands a trace's calls to plugins. Under mpiexec the ranks are shared out, with the same result.\n"
            "'rondo plugin-template' prints the source of a plugin. These come with Rondo:\n\n"
            "  aggregate      I/O and communication calls of rank 0, or --arg rank=R, beside the mean of the others\n"
            "  matrix         the messages and bytes from each rank to each other\n"
            "  count          the calls of each function\n\n"
            "  --plugin X     one of those, or the path of a shared library\n"
            "  --arg K=V      a setting for the plugins\n" EXE_HELP
            "  --json         ask the plugins for JSON\n" PROGRESS_HELP FILTER_HELP "\n"
            "Examples:\n"
            "  rondo analyze --plugin aggregate job.rondo\n"
            "  mpiexec -n 8 rondo analyze --plugin ./mine.so --arg top=5 job.rondo\n",
    .options = {FLAG("json"), FILTER_OPTIONS, WITH_VALUE("plugin"), WITH_VALUE("arg"), WITH_VALUE("exe"),
                FLAG("progress")},
    .trace_count = 1,
    .parallel_use = PARALLEL,
    .analyze = run_plugins,
};
