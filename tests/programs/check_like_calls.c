/* Checks that the like calls of rondo_visit_calls(), once expanded, are the calls that a cursor yields.
 *
 *     Usage: check_like_calls TRACE
 *
 * Both sides add up a hash of each call. Prints the number of visits and the number of calls. */
#include "check.h"

#include <inttypes.h>
#include <math.h>
#include <rondo/model.h>
#include <string.h>

struct sums {
    uint64_t visits, calls, hash;
    double seconds, end;
};

static uint64_t mix(uint64_t hash, int64_t value)
{
    hash = (hash ^ (uint64_t)value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

static void add_call(struct sums *sums, const rondo_call *call, int64_t rank, int64_t offset)
{
    uint64_t hash = mix(mix(mix(mix(mix(call->token, rank), call->thread), offset), call->bytes), call->failed);
    for (const char *at = call->file; at != NULL && *at != '\0'; at++)
        hash = mix(hash, *at);
    sums->hash += hash;
    sums->calls++;
}

static void expand(struct sums *sums, const rondo_like_calls *calls, size_t loop, int64_t rank, int64_t offset)
{
    if (loop == calls->loop_count)
        add_call(sums, calls->call, rank, offset);
    for (uint64_t round = 0; loop < calls->loop_count && round < calls->loops[loop].count; round++)
        expand(sums, calls, loop + 1, rank, offset + (int64_t)round * calls->loops[loop].offset_step);
}

static void add_like_calls(const rondo_like_calls *calls, void *data)
{
    struct sums *sums = data;
    uint64_t before = sums->calls;
    for (size_t i = 0; i < calls->rank_count; i++)
        expand(sums, calls, 0, calls->ranks[i],
               calls->call->offset + calls->rank_step * (calls->ranks[i] - calls->ranks[0]));
    CHECK(sums->calls - before == calls->count * calls->rank_count);
    sums->seconds += calls->seconds * (double)(sums->calls - before);
    sums->end = fmax(sums->end, calls->end);
    sums->visits++;
}

static struct sums read_each_call(const rondo_trace *trace)
{
    struct sums sums = {0};
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    for (int64_t rank = 0; rondo_cursor_seek(cursor, rank); rank++) {
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;) {
            add_call(&sums, call, rank, call->offset);
            sums.seconds += rondo_cursor_seconds(cursor);
            sums.end = fmax(sums.end, rondo_cursor_start(cursor) + rondo_cursor_seconds(cursor));
        }
    }
    rondo_cursor_close(cursor);
    return sums;
}

int main(int argc, char **argv)
{
    rondo_trace *trace = argc == 2 ? rondo_open(argv[1], NULL) : NULL;
    CHECK(trace != NULL);
    uint32_t *params = calloc(rondo_function_count(trace) + 1, sizeof *params);
    for (size_t f = 0; f < rondo_function_count(trace); f++) {
        const rondo_function *function = rondo_function_at(trace, f);
        for (size_t i = 0; i < function->param_count; i++)
            params[f] |= (uint32_t)(strcmp(function->params[i].kind, "offset") == 0) << i;
    }
    struct sums whole = {0}, each = read_each_call(trace);
    CHECK(rondo_visit_calls(trace, params, add_like_calls, &whole, NULL));
    CHECK(whole.calls == each.calls && whole.hash == each.hash);
    CHECK(fabs(whole.seconds - each.seconds) <= 1e-6 * each.seconds);
    CHECK(fabs(whole.end - each.end) <= 0.01 * each.end);
    printf("%" PRIu64 " %" PRIu64 "\n", whole.visits, whole.calls);
    free(params);
    rondo_close(trace);
    return 0;
}
