/* rondo report: writes one HTML page about a job. */
#include "analyze/report/report.h"
#include "analyze/report/comparison_page.h"
#include "cli/cli.h"

#include <unistd.h>

static const char *filters_as_typed(struct arena *arena, const struct string_list *words)
{
    const char *text = "";
    for (size_t i = 0; i < words->count; i += 2)
        text = arena_printf(arena, "%s%s--%s %s", text, i == 0 ? "" : " ", words->items[i], words->items[i + 1]);
    return text;
}

static void write_report(struct analysis *analysis, FILE *out, void *options)
{
    struct slice page = report_make(analysis, options);
    fwrite(page.data, 1, page.size, out);
}

static void close_analysis(void *analysis)
{
    analysis_close(analysis);
}

static void write_comparison(struct analysis *analysis, FILE *out, void *data)
{
    struct request *request = data;
    struct comparison_options options = {{request->operands.items[0], request->operands.items[1]},
                                         request_thresholds(analysis, request),
                                         {request->map_count, request->maps}};
    struct analysis *second = ARENA_NEW(&analysis->lasting, struct analysis, 1);
    *second = request_analysis(request, 1);
    analysis_defer(analysis, close_analysis, second);
    struct slice page =
        comparison_page_make(analysis, second, &options, filters_as_typed(&analysis->lasting, &request->filter_words));
    fwrite(page.data, 1, page.size, out);
}

static void report(struct analysis *analysis, void *data)
{
    struct request *request = data;
    if (!request_has(request, "output") && isatty(STDOUT_FILENO))
        analysis_fail(analysis, "say where the page should go, as in -o job.html");
    if (request->traces[1] != NULL) {
        write_output(analysis, request, write_comparison, request);
        return;
    }
    struct report_options options = {request_thresholds(analysis, request), request_mapping(analysis, request),
                                     filters_as_typed(&analysis->lasting, &request->filter_words)};
    write_output(analysis, request, write_report, &options);
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .summary = "Write one HTML page that says where the time went",
    .help =
        "Usage: rondo report [--threshold NAME=VALUE]... [--map PREFIX=NAME]... [--regex REGEX[=NAME]]...\n"
        "                    [--components N] [--exe PATH]... [--rank LIST] [--layer LIST] [--file REGEX] TRACE -o "
        "PAGE\n"
        "Writes where the time went, the findings, a flame graph, the waiting, the messages, a summary of the I/O,\n"
        "the loops and the files. The page opens offline. With --file it sums up those files, and adds their "
        "counters.\n\n"
        "  -o PAGE        the file to write\n" THRESHOLD_HELP MAPPING_HELP EXE_HELP EACH_CALL_HELP PROGRESS_HELP
            FILTER_HELP "\n"
        "Examples:\n"
        "  rondo report job.rondo -o job.html\n"
        "  rondo report --file 'restart_' job.rondo -o restarts.html\n",
    .options = {FILTER_OPTIONS, WITH_VALUE("threshold"), WITH_VALUE("exe"), WITH_VALUE("output"), FLAG("each-call"),
                FLAG("progress"), MAPPING_OPTIONS},
    .trace_count = 1,
    .takes = OPTIONAL_TRACE,
    .analyze = report,
};
