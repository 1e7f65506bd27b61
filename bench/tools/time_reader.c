/* Times the reader, and prints its figures as JSON. Usage: time_reader TRACE
 *
 * It reads the first rank's calls, for ten million calls at least. Then it seeks to ranks all over the job, each time
 * with a new cursor, and reads one call. Last, it opens the trace anew and reads its middle rank, and does the same
 * for all ranks, unless the job has too many calls. */
#include "base/wall_clock.h"
#include "rondo/trace.h"

#include <stdlib.h>

enum { FEWEST_CALLS = 10000000, MOST_CALLS = 20000000, SEEKS = 200 };

static void require(bool holds, const char *reason)
{
    if (holds)
        return;
    (void)fprintf(stderr, "read: %s\n", reason);
    exit(1);
}

static void subtract_total(const rondo_total *total, void *context)
{
    rondo_total *left = context;
    left->count -= total->count;
    left->bytes -= total->bytes;
}

static double calls_per_second(const rondo_trace *trace)
{
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    require(cursor != NULL, "out of memory");
    double seconds = 0;
    uint64_t all = 0;
    while (all < FEWEST_CALLS) {
        rondo_total read = {0};
        double start = now_seconds();
        rondo_cursor_seek(cursor, 0);
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL; read.count++)
            read.bytes += (uint64_t)call->bytes;
        seconds += now_seconds() - start;
        all += read.count;
        require(read.count > 0 && rondo_cursor_totals(cursor, 0, subtract_total, &read) && read.count == 0 &&
                    read.bytes == 0,
                "the calls do not add up to the totals");
    }
    rondo_cursor_close(cursor);
    return (double)all / seconds;
}

static double seek_seconds(const rondo_trace *trace)
{
    int64_t ranks = rondo_trace_info(trace)->ranks;
    double start = now_seconds();
    for (int64_t i = 0; i < SEEKS; i++) {
        int64_t rank = ranks - 1 - ranks * i / SEEKS;
        rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
        const rondo_call *call = cursor != NULL && rondo_cursor_seek(cursor, rank) ? rondo_cursor_next(cursor) : NULL;
        require(call != NULL && call->rank == rank, "a rank has no first call");
        rondo_cursor_close(cursor);
    }
    return (now_seconds() - start) / SEEKS;
}

/* Includes opening the trace, so that the time shows any work on the other ranks. */
static double open_and_read_seconds(const char *path, int64_t first, int64_t end)
{
    double start = now_seconds();
    rondo_error error;
    rondo_trace *trace = rondo_open(path, &error);
    rondo_cursor *cursor = trace != NULL ? rondo_cursor_open(trace, &error) : NULL;
    require(cursor != NULL, error.message);
    for (int64_t rank = first; rank < end; rank++) {
        require(rondo_cursor_seek(cursor, rank) && rondo_cursor_next(cursor) != NULL, "a rank has no first call");
        while (rondo_cursor_next(cursor) != NULL)
            continue;
        require(rondo_cursor_error(cursor) == NULL, rondo_cursor_error(cursor));
    }
    double seconds = now_seconds() - start;
    rondo_cursor_close(cursor);
    rondo_close(trace);
    return seconds;
}

int main(int argc, char **argv)
{
    rondo_error error = {"Usage: time_reader TRACE"};
    rondo_trace *trace = argc == 2 ? rondo_open(argv[1], &error) : NULL;
    require(trace != NULL, error.message);
    const rondo_info *info = rondo_trace_info(trace);
    printf("{\"calls_per_second\": %.0f, \"seek_seconds\": %.7f", calls_per_second(trace), seek_seconds(trace));
    printf(", \"one_rank_seconds\": %.6f", open_and_read_seconds(argv[1], info->ranks / 2, info->ranks / 2 + 1));
    if (info->calls <= MOST_CALLS)
        printf(", \"all_ranks_seconds\": %.6f", open_and_read_seconds(argv[1], 0, info->ranks));
    printf("}\n");
    rondo_close(trace);
    return 0;
}
