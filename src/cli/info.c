/* rondo info: the job that a trace records, and the trace's size. */
#include "cli/cli.h"

#include <inttypes.h>
#include <time.h>

enum { SHOWN_SLOW_CALLS = 3 };

static double calls_per_byte(const rondo_info *info)
{
    return (double)info->calls / (double)info->bytes_total;
}

static const char *start_text(const rondo_info *info, char *text, size_t size)
{
    time_t seconds = (time_t)(info->start_time / 1000000000);
    struct tm parts;
    bool is_known = info->start_time != 0 && gmtime_r(&seconds, &parts) != NULL;
    return is_known && strftime(text, size, "%Y-%m-%dT%H:%M:%SZ", &parts) > 0 ? text : "";
}

static json_t *slow_calls_json(const rondo_info *info)
{
    json_t *list = json_array();
    for (const rondo_slow_call *call = info->slow_calls; call < info->slow_calls + info->slow_call_count; call++)
        json_array_append_new(list, json_pack("{s:o, s:I, s:f, s:f}", "call", json_text(call->function), "rank",
                                              (json_int_t)call->rank, "start", call->start, "seconds", call->seconds));
    return list;
}

static json_t *rank_time_json(const rondo_info *info, int64_t rank, double seconds)
{
    return info->timed ? json_pack("{s:I, s:f}", "rank", (json_int_t)rank, "seconds", seconds) : json_null();
}

static json_t *info_json(const rondo_info *info)
{
    char start[64];
    json_t *object = json_pack("{s:i, s:I, s:I, s:b, s:{s:I, s:I, s:I}}", "format_version", info->format_version,
                               "ranks", (json_int_t)info->ranks, "calls", (json_int_t)info->calls, "complete",
                               info->complete, "bytes", "total", (json_int_t)info->bytes_total, "calls",
                               (json_int_t)info->bytes_calls, "timing", (json_int_t)info->bytes_timing);
    json_object_set_new(object, "calls_per_byte", json_real(calls_per_byte(info)));
    json_object_set_new(object, "lost_calls", json_integer((json_int_t)info->lost_calls));
    json_object_set_new(object, "skipped_calls", json_integer((json_int_t)info->skipped_calls));
    json_object_set_new(object, "command", json_text(info->command));
    json_object_set_new(object, "user", json_text(info->user));
    json_object_set_new(object, "job_id", json_text(info->job_id));
    json_object_set_new(object, "tracer_version", json_text(info->tracer_version));
    json_object_set_new(object, "start", json_text(start_text(info, start, sizeof start)));
    json_object_set_new(object, "seconds", json_real(info->seconds));
    json_object_set_new(object, "timed", json_boolean(info->timed));
    json_object_set_new(object, "exact", json_boolean(info->has_exact_times));
    json_object_set_new(object, "process_tree", json_boolean(info->is_process_tree));
    json_object_set_new(object, "filtered", json_boolean(info->is_filtered));
    json_object_set_new(object, "lossy_percent", json_real(info->lossy_percent));
    json_object_set_new(object, "ranks_disagree", json_boolean(info->ranks_disagree));
    json_object_set_new(object, "most_io", rank_time_json(info, info->most_io_rank, info->most_io_seconds));
    json_object_set_new(object, "least_io", rank_time_json(info, info->least_io_rank, info->least_io_seconds));
    json_object_set_new(object, "slowest_calls", slow_calls_json(info));
    return object;
}

bool print_info_as_json(const rondo_trace *trace, rondo_error *error)
{
    json_t *object = info_json(rondo_trace_info(trace));
    if (add_stops_to_json(trace, object, error))
        return print_json(object, error);
    json_decref(object);
    return false;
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
    print_field("started", start_text(info, start, sizeof start));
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
        (request->options & OPTION_JSON ? print_info_as_json : print_info)(request->traces[0], &request->error));
}

const struct command INFO_COMMAND = {
    .name = "info",
    .summary = "Describe a trace's job and size",
    .help = "Usage: rondo info [--json] TRACE\n"
            "Describes the job that a trace records, and the trace's size.\n\n"
            "  --json   print one JSON object\n\n"
            "Example:\n"
            "  rondo info --json job.rondo | jq .bytes.calls\n",
    .options = OPTION_JSON,
    .trace_count = 1,
    .run = run_info,
};
