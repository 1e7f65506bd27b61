/* rondo stats: calls, bytes and seconds for each function. */
#include "analyze/stats.h"
#include "cli/cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static json_t *stats_json(const struct stats *stats)
{
    json_t *calls = json_object();
    for (const struct function_stats *row = stats->rows; row < stats->rows + stats->count; row++)
        json_object_set_new(calls, row->function->name,
                            json_pack("{s:I, s:I, s:f, s:s}", "count", (json_int_t)row->count, "bytes",
                                      (json_int_t)row->bytes, "seconds", row->seconds, "layer", row->function->layer));
    return json_pack("{s:o}", "calls", calls);
}

static void print_stats(const struct stats *stats, bool timed)
{
    int width = (int)strlen("function");
    for (size_t i = 0; i < stats->count; i++) {
        int length = (int)strlen(stats->rows[i].function->name);
        width = length > width ? length : width;
    }
    printf("%-*s  %-7s %14s %18s %14s\n", width, "function", "layer", "count", "bytes", "seconds");
    for (const struct function_stats *row = stats->rows; row < stats->rows + stats->count; row++) {
        char bytes[32] = "-", seconds[32] = "-";
        if (row->function->moves_data)
            snprintf(bytes, sizeof bytes, "%" PRIu64, row->bytes);
        if (timed)
            snprintf(seconds, sizeof seconds, "%.6f", row->seconds);
        printf("%-*s  %-7s %14" PRIu64 " %18s %14s\n", width, row->function->name, row->function->layer, row->count,
               bytes, seconds);
    }
}

static enum status run_stats(struct request *request)
{
    struct stats stats;
    bool done = stats_collect(request->traces[0], &request->filter, &stats, &request->error);
    if (done && (request->options & OPTION_JSON))
        done = print_json(stats_json(&stats), &request->error);
    else if (done)
        print_stats(&stats, rondo_trace_info(request->traces[0])->timed);
    free(stats.rows);
    return status_of(done);
}

const struct command STATS_COMMAND = {
    .name = "stats",
    .summary = "Total the calls, bytes and seconds of each function",
    .help = "Usage: rondo stats [--json] [--rank LIST] [--layer LIST] [--file REGEX] TRACE\n"
            "Totals each function over the ranks. A call's seconds include the calls made beneath it.\n\n"
            "  --json         print one JSON object\n" FILTER_HELP "\n"
            "Example:\n"
            "  rondo stats --layer posix,mpiio job.rondo\n",
    .options = OPTION_JSON | OPTION_FILTERS,
    .trace_count = 1,
    .run = run_stats,
};
