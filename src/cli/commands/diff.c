/* rondo diff: the first call in which two traces differ. */
#include "cli/cli.h"

#include <inttypes.h>

static void print_json_difference(const struct difference *found)
{
    printf("{\"equal\":false,\"what\":\"%s\",\"rank\":%" PRId64 ",\"index\":%" PRIu64, found->what, found->rank,
           found->index);
    for (size_t side = 0; side < 2; side++) {
        printf(",\"%c\":", "ab"[side]);
        if (found->calls[side] == NULL)
            fputs("null", stdout);
        else
            rondo_print_call(stdout, found->calls[side], RONDO_JSON);
    }
    puts("}");
}

static void print_difference(const struct difference *found)
{
    const rondo_process *process = found->calls[found->calls[0] == NULL]->process;
    printf("rank %" PRId64, found->rank);
    if (process != NULL && !process->stands_for_ranks) {
        fputs(" (", stdout);
        print_plain(stdout, process->program);
        putchar(')');
    }
    printf(", call %" PRIu64 ": the traces differ in %s\n", found->index + 1, found->what);
    for (size_t side = 0; side < 2; side++) {
        printf("%c ", "<>"[side]);
        if (found->calls[side] == NULL)
            fputs("no more calls", stdout);
        else
            rondo_print_call(stdout, found->calls[side], RONDO_TEXT);
        putchar('\n');
    }
}

static enum status report(struct request *request, const struct comparison *comparison)
{
    struct difference found = diff_find(comparison);
    bool json = request_has(request, "json");
    for (size_t side = 0; side < 2; side++) {
        const char *cause = rondo_cursor_error(comparison->cursors[side]);
        if (cause != NULL)
            return status_of(set_error(&request->error, "%s: %s", request->operands.items[side], cause));
    }
    if (found.what != NULL)
        (json ? print_json_difference : print_difference)(&found);
    else if (found.extra_polls[0] + found.extra_polls[1] > 0)
        printf(json ? "{\"equal\":true,\"extra_polls\":[%" PRIu64 ",%" PRIu64 "]}\n"
                    : "the traces differ only in polls that found nothing: runs of them are %" PRIu64
                      " calls longer in the first, and %" PRIu64 " in the second\n",
               found.extra_polls[0], found.extra_polls[1]);
    else if (json)
        puts("{\"equal\":true}");
    return found.what == NULL ? STATUS_DONE : STATUS_DIFFERENT;
}

static enum status run_diff(struct request *request)
{
    if (request_has(request, "summary"))
        return run_diff_summary(request);
    if (request_has(request, "threshold") || request_has(request, "exe") || request_has(request, "each-call"))
        return status_of(set_error(&request->error, "--threshold, --exe and --each-call need --summary"));
    int64_t ranks = rondo_trace_info(request->traces[0])->ranks, others = rondo_trace_info(request->traces[1])->ranks;
    if (ranks != others && request->filter.range_count == 0) {
        if (request_has(request, "json"))
            printf("{\"equal\":false,\"what\":\"ranks\",\"a\":%" PRId64 ",\"b\":%" PRId64 "}\n", ranks, others);
        else
            printf("the traces differ in their number of ranks\n< %" PRId64 "\n> %" PRId64 "\n", ranks, others);
        return STATUS_DIFFERENT;
    }
    struct comparison comparison = {{NULL, NULL}, ranks, &request->filter, request->map_count, request->maps};
    enum status status = STATUS_FAILED;
    for (size_t side = 0; side < 2; side++)
        comparison.cursors[side] = rondo_cursor_open(request->traces[side], &request->error);
    if (comparison.cursors[0] != NULL && comparison.cursors[1] != NULL)
        status = report(request, &comparison);
    for (size_t side = 0; side < 2; side++)
        if (comparison.cursors[side] != NULL)
            rondo_cursor_close(comparison.cursors[side]);
    return status;
}

const struct command DIFF_COMMAND = {
    .name = "diff",
    .summary = "Find the first call in which two traces differ, or what changed",
    .help =
        "Usage: rondo diff [--json] [--map OLD=NEW]... [--rank LIST] [--layer LIST] [--file REGEX] A B\n"
        "       rondo diff --summary [--threshold NAME=VALUE]... [--exe PATH]... [OPTION...] A B\n"
        "Compares calls, parameters and results, but not times or call sites. Prints the first difference and\n"
        "exits with 1, or exits with 0. Runs of polls that found nothing may differ in length; it says if they do.\n\n"
        "With --summary it says what changed from run A to run B: the time, ranks, hints, transfer sizes, findings\n"
        "and each function's totals. It exits with 1 if ranks, hints, sizes, counts or bytes differ.\n\n"
        "  --summary      compare the runs as wholes; * marks counts or bytes that differ\n"
        "  --json         print one JSON object\n"
        "  --map OLD=NEW  a path that starts with OLD equals the one that starts with NEW\n" FILTER_HELP "\n"
        "With --summary:\n" THRESHOLD_HELP EXE_HELP EACH_CALL_HELP "\n"
        "Examples:\n"
        "  rondo diff --map /scratch/monday=/scratch/tuesday monday.rondo tuesday.rondo\n"
        "  rondo diff --summary before.rondo after.rondo\n",
    .options = {FLAG("json"), WITH_VALUE("map"), FILTER_OPTIONS, FLAG("summary"), WITH_VALUE("threshold"),
                WITH_VALUE("exe"), FLAG("each-call")},
    .trace_count = 2,
    .run = run_diff,
};
