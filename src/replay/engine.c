#include "replay/engine.h"

#include "format/schema.h"

#include <time.h>

/* NULL unless this build has the function, with the same parameters. */
static const struct replayer *replayer_of(const rondo_function *function)
{
    const struct replayer *replayer = REPLAYERS;
    struct layout layout;
    while (replayer->name != NULL && strcmp(replayer->name, function->name) != 0)
        replayer++;
    if (replayer->name == NULL || !layout_parse(slice_of_string(replayer->descriptor), &layout) ||
        layout.param_count != function->param_count || !slice_equal(layout.role, slice_of_string(function->role)) ||
        !slice_equal(layout.layer, slice_of_string(function->layer)))
        return NULL;
    for (size_t i = 0; i < layout.param_count; i++)
        if (strcmp(layout.params[i].kind->name, function->params[i].kind) != 0 ||
            layout.params[i].is_array != function->params[i].is_array)
            return NULL;
    return replayer;
}

struct findings {
    const char *unknown, *threaded;
    int mpi_thread; /* the one that started MPI */
    double start_seconds;
};

static void note_total(const rondo_total *total, void *context)
{
    struct findings *findings = context;
    if (total->depth > 0)
        return;
    if (replayer_of(total->function) == NULL)
        findings->unknown = total->function->name;
    if (strcmp(total->function->role, "start") == 0)
        findings->start_seconds += total->seconds;
    if (strcmp(total->function->layer, "posix") == 0)
        return;
    if (findings->mpi_thread >= 0 && findings->mpi_thread != total->thread)
        findings->threaded = total->function->name;
    findings->mpi_thread = total->thread;
}

static struct findings survey(struct replay *replay)
{
    struct findings findings = {.mpi_thread = -1};
    rondo_cursor *cursor = replay_open_cursor(replay);
    rondo_cursor_totals(cursor, replay->rank, note_total, &findings);
    replay_close_cursor(replay, cursor);
    return findings;
}

void engine_check(struct replay *replay)
{
    struct findings findings = survey(replay);
    if (findings.unknown != NULL)
        replay_fail(replay, "this build of Rondo cannot replay %s", findings.unknown);
    if (findings.threaded != NULL)
        replay_fail(replay, "rank %d calls MPI from several threads, which replay does not support", replay->rank);
}

double engine_original_seconds(struct replay *replay)
{
    return rondo_trace_info(replay->trace)->seconds - survey(replay).start_seconds;
}

/* A failure is reissued if replay's directory will reproduce it. Others, such as a full disk or a bad argument, would
 * succeed here or cannot be rebuilt. */
static bool is_reissued(const rondo_call *call)
{
    return !call->failed || found_nothing(call) || found_one_already(call);
}

/* Sleeps overshoot, so short delays are saved up and any excess is taken off the next. Returns what is still owed. */
static double pay_delay(double owed)
{
    static const double SHORTEST_SLEEP = 100e-6, LONGEST_SLEEP = 1e9;
    if (owed < SHORTEST_SLEEP)
        return owed;
    double start = PMPI_Wtime(), seconds = owed < LONGEST_SLEEP ? owed : LONGEST_SLEEP;
    nanosleep(&(struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)}, NULL);
    return owed - (PMPI_Wtime() - start);
}

void engine_run(struct replay *replay)
{
    size_t functions = rondo_function_count(replay->trace);
    const struct replayer **replayers = arena_array(&replay->arena, functions, sizeof(void *));
    for (size_t i = 0; i < functions; i++)
        replayers[i] = replayer_of(rondo_function_at(replay->trace, i));

    int mpi_thread = survey(replay).mpi_thread;
    rondo_cursor *cursor = replay_open_cursor(replay);
    double owed = 0;
    for (const rondo_call *call; (replay->call = call = rondo_cursor_next(cursor)) != NULL; replay->position++) {
        if (call->depth > 0 || has_role(call, "start"))
            continue;
        /* Other threads ran beside this one, so their idle time is no part of the job's. */
        if (replay->options.delay && call->thread == mpi_thread)
            owed = pay_delay(owed + rondo_cursor_draw_delay(cursor, replay->options.seed) / replay->options.speed);
        const struct replayer *replayer = replayers[call->function->index];
        if (replayer->reissue == NULL || !is_reissued(call)) {
            replay->left_out += !has_role(call, "finish");
            continue;
        }
        arena_reset(&replay->call_arena);
        replayer->reissue(replay, call->args);
        replay->reissued++;
    }
    replay_close_cursor(replay, cursor);
}
