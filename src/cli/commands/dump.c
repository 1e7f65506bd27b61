/* rondo dump: every call in order, or the loops that they form. */
#include "analyze/source/source_lines.h"
#include "cli/cli.h"

#include <stdio_ext.h>
#include <unistd.h>

static void dump_rank(rondo_cursor *cursor, int64_t rank, struct filter *filter, rondo_style style)
{
    const rondo_process *named = NULL;
    rondo_cursor_seek(cursor, rank);
    for (const rondo_call *call; !ferror_unlocked(stdout) && (call = filter_next(filter, cursor)) != NULL;) {
        rondo_print_call(stdout, call, style);
        if (style == RONDO_TEXT && call->process != named && call->process != NULL &&
            !call->process->stands_for_ranks) {
            fputs("  # ", stdout);
            print_plain(stdout, call->process->command);
        }
        named = call->process;
        putchar_unlocked('\n');
    }
}

static bool dump_calls(struct request *request)
{
    static char buffer[1 << 16];
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);

    rondo_cursor *cursor = rondo_cursor_open(request->traces[0], &request->error);
    if (cursor == NULL)
        return false;
    bool sound = true;
    for (int64_t rank = 0; sound && rank < rondo_trace_info(request->traces[0])->ranks && !ferror(stdout); rank++) {
        if (filter_admits_rank(&request->filter, rank))
            dump_rank(cursor, rank, &request->filter, request_has(request, "json") ? RONDO_JSON : RONDO_TEXT);
        sound = cursor_check(cursor, &request->error);
    }
    rondo_cursor_close(cursor);
    return sound;
}

static void dump_loops(struct analysis *analysis, void *data)
{
    const struct request *request = data;
    struct listing_options options = source_lines_for_listing(analysis);
    options.shows_requests = request_has(request, "requests");
    bool is_empty = false;
    options.is_empty = &is_empty;
    bool is_outline = request_has(request, "outline") || (!request_has(request, "all") && isatty(STDOUT_FILENO));
    analysis_require(analysis,
                     (is_outline ? print_outline : print_listing)(stdout, analysis->trace, &options, analysis->error));
    if (is_empty)
        fputs("rondo: no call passes the filter\n", stderr);
}

static bool check_options(struct request *request)
{
    static const char *const FOR_LOOPS[] = {"outline", "all", "requests", "exe"};
    for (size_t i = 0; i < COUNT_OF(FOR_LOOPS); i++)
        if (request_has(request, FOR_LOOPS[i]) && !request_has(request, "loops"))
            return set_error(&request->error, "--%s needs --loops", FOR_LOOPS[i]);
    if (request_has(request, "loops") && request_has(request, "json"))
        return set_error(&request->error, "--loops has no JSON form; give --loops or --json");
    if (request_has(request, "outline") && request_has(request, "all"))
        return set_error(&request->error, "--outline and --all ask for different things");
    return true;
}

static enum status run_dump(struct request *request)
{
    if (!check_options(request))
        return STATUS_FAILED;
    if (!request_has(request, "loops"))
        return status_of(dump_calls(request));
    struct analysis analysis = request_analysis(request, 0);
    bool done = analysis_try(&analysis, dump_loops, request);
    analysis_close(&analysis);
    return status_of(done);
}

const struct command DUMP_COMMAND = {
    .name = "dump",
    .summary = "Print every call, or the loops that the calls form",
    .help = "Usage: rondo dump [--json | --loops [--outline | --all] [--requests] [--exe PATH]...]\n"
            "                  [--rank LIST] [--layer LIST] [--file REGEX] TRACE\n"
            "Prints every call, rank by rank. Calls made beneath another are indented.\n\n"
            "  --json         print one JSON object a line\n"
            "  --loops        print the loops that the calls form, with source lines and shares of the run\n"
            "  --outline      only about a hundred lines, on where the time goes; the default on a terminal\n"
            "  --all          every line, with rank lists and formulas; the default in a pipe or a file\n"
            "  --requests     also show the slots of MPI requests\n" EXE_HELP FILTER_HELP "\n"
            "Examples:\n"
            "  rondo dump --loops job.rondo\n"
            "  rondo dump --loops --outline --rank 3 job.rondo | less\n"
            "  rondo dump --json --rank 0 --layer posix --file 'restart_' job.rondo\n",
    .options = {FLAG("json"), FLAG("loops"), FLAG("outline"), FLAG("all"), FLAG("requests"), WITH_VALUE("exe"),
                FILTER_OPTIONS},
    .trace_count = 1,
    .run = run_dump,
};
