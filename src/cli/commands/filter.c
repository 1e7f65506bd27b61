/* rondo filter: a smaller trace, or one that is safe to share. */
#include "base/command/output_permissions.h"
#include "cli/cli.h"
#include "convert/filter/filtered_trace.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

static void filter_trace(struct analysis *analysis, void *data)
{
    struct request *request = data;
    const char *path = request_value(request, "output");
    if (path == NULL)
        analysis_fail(analysis, "say where the new trace should go with -o");
    protect_inputs(analysis, request, path);
    struct filtered_size size =
        filtered_trace_write(analysis, (struct filter_options){.anonymizes = request_has(request, "anonymize")}, path);
    /* The new trace starts private. A file that already held the same bytes is left in place, with its own mode. */
    struct stat status;
    if (stat(path, &status) != 0 || !permissions_follow_at(path, status.st_mode & ACCESSPERMS, request->operands.items))
        analysis_fail(analysis, "cannot set the mode of %s: %s", path, strerror(errno));
    if (request_has(request, "json")) {
        print_result(analysis, json_pack("{s:o, s:I, s:I}", "path", json_text(path), "calls", (json_int_t)size.calls,
                                         "bytes", (json_int_t)size.bytes));
        return;
    }
    printf("Wrote %" PRIu64 " of %" PRIu64 " calls to %s (%" PRIu64 " bytes).\n", size.calls, analysis->info->calls,
           plain_text(&analysis->arena, path), size.bytes);
}

const struct command FILTER_COMMAND = {
    .name = "filter",
    .summary = "Write a trace with only some calls, or with its names hidden",
    .help =
        "Usage: rondo filter [--rank LIST] [--layer LIST] [--file REGEX] [--anonymize] [--json] TRACE -o NEW\n"
        "Writes the chosen calls as a new trace. Ranks keep their numbers, and the time of the calls that are left\n"
        "out becomes computation.\n\n" FILTER_HELP
        "  --anonymize    replace paths, hosts, the user, the command and other names\n"
        "  -o NEW         the trace to write\n"
        "  --json         print what was written as one JSON object\n" PROGRESS_HELP "\n"
        "Examples:\n"
        "  rondo filter --file 'restart_' job.rondo -o restarts.rondo\n"
        "  rondo filter --anonymize job.rondo -o public.rondo\n",
    .options = {FLAG("json"), FILTER_OPTIONS, FLAG("anonymize"), FLAG("progress"), WITH_VALUE("output")},
    .trace_count = 1,
    .analyze = filter_trace,
};
