/* rondo report: writes one HTML page about a job, a workflow or two runs. */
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

static void write_report(struct analysis *analysis, FILE *out, void *data)
{
    const struct report_options *options = data;
    struct slice page = (options->set->count > 1 ? workflow_page_make : report_make)(analysis, options);
    fwrite(page.data, 1, page.size, out);
}

static void close_analysis(void *analysis)
{
    analysis_close(analysis);
}

struct compared_runs {
    struct request *request;
    FILE *out;
};

static void compare(struct analysis *analysis, void *data)
{
    const struct compared_runs *runs = data;
    struct request *request = runs->request;
    const struct set_member *members = request->set.members;
    struct comparison_options options = {
        {members[members->trace != request->traces[0]].path, members[members->trace != request->traces[1]].path},
        request_thresholds(analysis, request),
        {request->map_count, request->maps}};
    struct analysis *second = ARENA_NEW(&analysis->lasting, struct analysis, 1);
    *second = request_analysis(request, 1);
    analysis_defer(analysis, close_analysis, second);
    struct slice page =
        comparison_page_make(analysis, second, &options, filters_as_typed(&analysis->lasting, &request->filter_words));
    fwrite(page.data, 1, page.size, runs->out);
}

static void write_comparison(struct analysis *outer, FILE *out, void *request)
{
    struct analysis first = request_analysis(request, 0);
    bool is_done = analysis_try(&first, compare, &(struct compared_runs){request, out});
    analysis_close(&first);
    analysis_require(outer, is_done);
}

/* Returns whether the second words of two commands are different subcommands, as in "gmx grompp" and "gmx mdrun". */
static bool has_other_subcommand(const char *first, const char *second)
{
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz_";
    first += strcspn(first, " ");
    second += strcspn(second, " ");
    size_t a = *first == ' ' ? strspn(++first, LETTERS) : 0, b = *second == ' ' ? strspn(++second, LETTERS) : 0;
    return a > 0 && b > 0 && (a != b || memcmp(first, second, a) != 0);
}

/* Two runs of one program are compared. So are two programs, unless something shows that they worked together. */
static bool should_compare(struct analysis *analysis, const struct request *request, const struct flow_options *rules)
{
    if (request_has(request, "compare") && (request_has(request, "together") || !request_is_pair(request)))
        analysis_fail(analysis, "--compare needs two trace files, and excludes --together");
    if (!request_is_pair(request) || request_has(request, "together") || request_has(request, "compare"))
        return request_has(request, "compare");
    const rondo_process *first = rondo_process_at(request->traces[0], 0),
                        *second = rondo_process_at(request->traces[1], 0);
    return (strcmp(first->program, second->program) == 0 && !has_other_subcommand(first->command, second->command)) ||
           !(trace_set_is_one_run(&request->set) || flow_links_traces(flow_build(analysis, &request->set, rules)));
}

static void report(struct analysis *analysis, void *data)
{
    struct request *request = data;
    if (!request_has(request, "output") && isatty(STDOUT_FILENO))
        analysis_fail(analysis, "say where the page should go, as in -o job.html");
    struct flow_options rules = request_flow_options(analysis, request);
    if (should_compare(analysis, request, &rules)) {
        write_output(analysis, request, write_comparison, request);
        return;
    }
    struct report_options options = {&request->set, rules, request_mapping(analysis, request),
                                     filters_as_typed(&analysis->lasting, &request->filter_words)};
    warn_of_other_traces(request);
    write_output(analysis, request, write_report, &options);
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .summary = "Write one HTML page that says where the time went",
    .help =
        "Usage: rondo report [--threshold NAME=VALUE]... [--map PREFIX=NAME]... [--regex REGEX[=NAME]]...\n"
        "                    [--components N] [--exe PATH]... [--shared DIR]... [--compare | --together]\n"
        "                    [--rank LIST] [--layer LIST] [--file REGEX] TRACE... -o PAGE\n"
        "Writes where the time went, the findings, a flame graph, the waiting, the messages, a summary of the I/O,\n"
        "the loops and the files. The page opens offline. With --file it sums up those files, and adds their "
        "counters.\n"
        "Several traces, or a directory of them, give a workflow's steps, files and findings. Two runs of one\n"
        "program give a comparison.\n\n"
        "  --compare      compare two traces, whatever their programs\n"
        "  --together     show two traces as one workflow, whatever their programs\n"
        "  -o PAGE        the file to write\n" THRESHOLD_HELP MAPPING_HELP SHARED_HELP EXE_HELP EACH_CALL_HELP
            PROGRESS_HELP FILTER_HELP "\n"
        "Examples:\n"
        "  rondo report job.rondo -o job.html\n"
        "  rondo report --file 'restart_' job.rondo -o restarts.html\n"
        "  rondo report traces/ -o workflow.html\n",
    .options = {FILTER_OPTIONS, WITH_VALUE("threshold"), WITH_VALUE("exe"), WITH_VALUE("output"), FLAG("each-call"),
                FLAG("progress"), FLAG("compare"), FLAG("together"), WITH_VALUE("shared"), MAPPING_OPTIONS},
    .trace_count = 1,
    .takes = MORE_TRACES,
    .analyze = report,
};
