/* rondo dump: every call in order, or the loops that they form. */
#include "cli/cli.h"

#include <stdio_ext.h>
#include <unistd.h>

static void dump_rank(rondo_cursor *cursor, int64_t rank, struct filter *filter, rondo_style style)
{
    rondo_cursor_seek(cursor, rank);
    for (const rondo_call *call; !ferror_unlocked(stdout) && (call = filter_next(filter, cursor)) != NULL;) {
        rondo_print_call(stdout, call, style);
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

static enum status run_dump(struct request *request)
{
    if (!request_has(request, "loops"))
        return status_of(dump_calls(request));
    if (request_has(request, "json"))
        return status_of(set_error(&request->error, "--loops has no JSON form; give --loops or --json"));
    rondo_loop_filter filter = filter_for_loops(&request->filter);
    return status_of(rondo_print_loops(stdout, request->traces[0], &filter, &request->error));
}

const struct command DUMP_COMMAND = {
    .name = "dump",
    .summary = "Print every call, or the loops that the calls form",
    .help = "Usage: rondo dump [--json | --loops] [--rank LIST] [--layer LIST] [--file REGEX] TRACE\n"
            "Prints every call, rank by rank. Calls made beneath another are indented.\n\n"
            "  --json         print one JSON object a line\n"
            "  --loops        print loops with rank lists and formulas, unexpanded\n" FILTER_HELP "\n"
            "Examples:\n"
            "  rondo dump --loops job.rondo\n"
            "  rondo dump --json --rank 0 --layer posix --file 'restart_' job.rondo\n",
    .options = {FLAG("json"), FLAG("loops"), FILTER_OPTIONS},
    .trace_count = 1,
    .run = run_dump,
};
