/* rondo info: the job that a trace records, and the trace's size. */
#include "analyze/stats/process_list.h"
#include "cli/cli.h"
#include "model/rank_programs.h"

#include <inttypes.h>

enum { SHOWN_SLOW_CALLS = 3, SHOWN_RELATIVES = 10 };

static bool print_as_json(const rondo_trace *trace, json_t *relatives, rondo_error *error)
{
    json_t *object = info_json(trace, error);
    if (relatives != NULL)
        json_object_set(object, "same_run", relatives);
    return object != NULL && print_json(stdout, object, error);
}

bool print_info_as_json(const rondo_trace *trace, rondo_error *error)
{
    return print_as_json(trace, NULL, error);
}

static void print_field(const char *label, const char *text)
{
    if (text == NULL || text[0] == '\0')
        return;
    printf("%-10s", label);
    print_plain(stdout, text);
    putchar('\n');
}

static void print_rank(const rondo_trace *trace, int64_t rank, const char *before, const char *after)
{
    printf("rank %" PRId64, rank);
    if (program_of_rank(trace, rank) == NULL)
        return;
    fputs(before, stdout);
    print_plain(stdout, program_of_rank(trace, rank));
    fputs(after, stdout);
}

static void print_times(const rondo_trace *trace)
{
    const rondo_info *info = rondo_trace_info(trace);
    printf("I/O time  at most %.6f s (", info->most_io_seconds);
    print_rank(trace, info->most_io_rank, ", ", "");
    printf("), at least %.6f s (", info->least_io_seconds);
    print_rank(trace, info->least_io_rank, ", ", "");
    puts(")");
    for (size_t i = 0; i < info->slow_call_count && i < SHOWN_SLOW_CALLS; i++) {
        const rondo_slow_call *call = &info->slow_calls[i];
        printf("%-10s%.6f s in %s on ", i == 0 ? "slowest" : "", call->seconds, call->function);
        print_rank(trace, call->rank, " (", ")");
        printf(", at %.3f s\n", call->start);
    }
}

static void add_relative(const char *path, int64_t start_time, void *list)
{
    size_t place = json_array_size(list);
    while (place > 0 && json_integer_value(json_array_get(json_array_get(list, place - 1), 0)) > start_time)
        place--;
    json_array_insert_new(list, place, json_pack("[I, o]", (json_int_t)start_time, json_text(path)));
}

/* Returns the paths of the workflow's other traces, the earliest first. */
static json_t *relatives_of(const rondo_trace *trace, const char *path)
{
    json_t *list = json_array();
    visit_relatives(trace, path, add_relative, list);
    for (size_t i = 0; i < json_array_size(list); i++)
        json_array_set(list, i, json_array_get(json_array_get(list, i), 1));
    return list;
}

static void print_relatives(const json_t *relatives)
{
    for (size_t i = 0; i < smaller(json_array_size(relatives), SHOWN_RELATIVES); i++)
        print_field(i == 0 ? "same run" : "", json_string_value(json_array_get(relatives, i)));
    if (json_array_size(relatives) > SHOWN_RELATIVES)
        printf("%-10sand %zu more; --json lists all\n", "", json_array_size(relatives) - SHOWN_RELATIVES);
}

static bool print_info(const rondo_trace *trace, const json_t *relatives, rondo_error *error)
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
    if (!print_processes(trace, error))
        return false;
    print_relatives(relatives);
    if (info->is_filtered)
        printf("filtered  yes%s\n", info->lacks_mpi_calls ? ": it lacks some of the job's MPI calls" : "");
    if (info->lossy_percent > 0)
        printf("lossy     by up to %g%%%s\n", info->lossy_percent, info->ranks_disagree ? "; the ranks disagree" : "");
    printf("size      %" PRIu64 " bytes: %" PRIu64 " of calls, %" PRIu64 " of timing\n", info->bytes_total,
           info->bytes_calls, info->bytes_timing);
    printf("ratio     %.2f calls per byte\n", calls_per_byte(info));
    if (info->timed)
        print_times(trace);
    printf("format    %d\n", info->format_version);
    print_field("tracer", info->tracer_version);
    return true;
}

static enum status run_info(struct request *request)
{
    const rondo_trace *trace = request->traces[0];
    json_t *relatives = relatives_of(trace, request->operands.items[0]);
    bool is_done = request_has(request, "json") ? print_as_json(trace, relatives, &request->error)
                                                : print_info(trace, relatives, &request->error);
    json_decref(relatives);
    return status_of(is_done);
}

const struct command INFO_COMMAND = {
    .name = "info",
    .summary = "Describe a trace's job and size",
    .help =
        "Usage: rondo info [--json] TRACE\n"
        "Describes the job that a trace records, its processes, the other traces of its run, and the trace's size.\n\n"
        "  --json   print one JSON object\n\n"
        "Example:\n"
        "  rondo info --json job.rondo | jq .bytes.calls\n",
    .options = {FLAG("json")},
    .trace_count = 1,
    .run = run_info,
};
