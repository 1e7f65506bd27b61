/* rondo info: the job that a trace records, and the trace's size. */
#include "cli/cli.h"

#include <inttypes.h>

enum { SHOWN_SLOW_CALLS = 3 };

bool print_info_as_json(const rondo_trace *trace, rondo_error *error)
{
    json_t *object = info_json(trace, error);
    return object != NULL && print_json(stdout, object, error);
}

static void print_field(const char *label, const char *text)
{
    if (text == NULL || text[0] == '\0')
        return;
    printf("%-10s", label);
    print_plain(stdout, text);
    putchar('\n');
}

static void print_times(const rondo_info *info)
{
    printf("I/O time  at most %.6f s (rank %" PRId64 "), at least %.6f s (rank %" PRId64 ")\n", info->most_io_seconds,
           info->most_io_rank, info->least_io_seconds, info->least_io_rank);
    for (size_t i = 0; i < info->slow_call_count && i < SHOWN_SLOW_CALLS; i++) {
        const rondo_slow_call *call = &info->slow_calls[i];
        printf("%-10s%.6f s in %s on rank %" PRId64 ", at %.3f s\n", i == 0 ? "slowest" : "", call->seconds,
               call->function, call->rank, call->start);
    }
}

static bool print_info(const rondo_trace *trace, rondo_error *error)
{
    const rondo_info *info = rondo_trace_info(trace);
    char start[64];
    print_field("command", info->command);
    print_field("user", info->user);
    print_field("job", info->job_id);
    print_field("started", time_text(info->start_time, start, sizeof start));
    printf("ran for   %.3f s\nranks     %" PRId64 "\ncalls     %" PRIu64 "\n", info->seconds, info->ranks, info->calls);
    if (info->skipped_calls > 0)
        printf("skipped   %" PRIu64 " calls on pipes, sockets, terminals and excluded paths\n", info->skipped_calls);
    if (!print_completeness(trace, error))
        return false;
    if (info->is_filtered)
        printf("filtered  yes%s\n", info->lacks_mpi_calls ? ": it lacks some of the job's MPI calls" : "");
    if (info->lossy_percent > 0)
        printf("lossy     by up to %g%%%s\n", info->lossy_percent, info->ranks_disagree ? "; the ranks disagree" : "");
    printf("size      %" PRIu64 " bytes: %" PRIu64 " of calls, %" PRIu64 " of timing\n", info->bytes_total,
           info->bytes_calls, info->bytes_timing);
    printf("ratio     %.2f calls per byte\n", calls_per_byte(info));
    if (info->timed)
        print_times(info);
    printf("format    %d\n", info->format_version);
    print_field("tracer", info->tracer_version);
    return true;
}

static enum status run_info(struct request *request)
{
    return status_of(
        (request_has(request, "json") ? print_info_as_json : print_info)(request->traces[0], &request->error));
}

const struct command INFO_COMMAND = {
    .name = "info",
    .summary = "Describe a trace's job and size",
    .help = "Usage: rondo info [--json] TRACE\n"
            "Describes the job that a trace records, and the trace's size.\n\n"
            "  --json   print one JSON object\n\n"
            "Example:\n"
            "  rondo info --json job.rondo | jq .bytes.calls\n",
    .options = {FLAG("json")},
    .trace_count = 1,
    .run = run_info,
};
