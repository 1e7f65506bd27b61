#include "replay/engine.h"

#include "analyze/progress.h"
#include "replay/objects.h"
#include "replay/onlookers.h"
#include "replay/requests.h"
#include "replay/schedule.h"
#include "replay/streams.h"
#include "replay/transfers.h"

bool is_reproducible(const rondo_call *call)
{
    return found_nothing(call) || found_one_already(call) || has_constant(call, "error", "MPI_ERR_TRUNCATE") ||
           has_constant(call, "error", "MPI_ERR_IN_STATUS");
}

static void check_width(struct replay *replay)
{
    const rondo_arg *amount = arg_of_kind(replay->call, "amount");
    if (amount != NULL && amount->value > INT_MAX &&
        !replay->call->function->params[amount - replay->call->args].is_derived)
        replay_fail(replay, "%s has a count that this MPI, without large counts, cannot take",
                    replay->call->function->name);
}

static void reissue(struct engine *engine, const struct step_plan *step)
{
    struct replay *replay = engine->replay;
    const rondo_call *call = replay->call;
    if (UNLIKELY(step->is_narrowed))
        check_width(replay);
    replay->differs = false;
    replay->unseen = step->action == ACTION_EMPTY;
    replay->moved = replay->unseen ? 0 : call->bytes;
    /* Messages can be too quick to time one by one. Theirs is the time that is left over. */
    uint64_t start = step->layer == LAYER_MPI ? 0 : now_ticks();
    step->replayer->reissue(replay, replay->unseen ? emptied_arguments(replay) : call->args);
    if (step->layer != LAYER_MPI)
        engine->ticks[step->layer] += now_ticks() - start;
    if (UNLIKELY(replay->left_out))
        return;
    engine->outcome.layers[step->layer].bytes += (double)replay->moved;
    engine->outcome.reissued += !replay->unseen;
    if (LIKELY(!replay->differs))
        return;
    replay_doubt_position(replay);
    if (engine->outcome.differed++ == 0)
        engine->outcome.first_difference = (struct difference){call->function->name, call->thread, replay->position};
}

static void replay_call(struct engine *engine, const struct step_plan *step)
{
    struct replay *replay = engine->replay;
    const rondo_call *call = replay->call;
    if (step->action == ACTION_DESCEND || step->action == ACTION_NOTHING)
        return;
    if (step->action == ACTION_LOWER) {
        lowering_begin(replay, &engine->lowering);
    } else if (step->action == ACTION_LEAVE_OUT || (UNLIKELY(call->failed) && !is_reproducible(call))) {
        if (replay->has_mpi)
            replay_leave_out(replay);
        replay->left_out = true;
    } else if (step->action == ACTION_SYNCHRONISE) {
        synchronise_like(replay);
    } else {
        reissue(engine, step);
    }
    engine->outcome.left_out += replay->left_out;
    replay->left_out = false;
}

static double draw_delay(const struct engine *engine)
{
    const struct options *options = &engine->replay->options;
    return !options->delay ? 0
                           : rondo_cursor_draw_delay(engine->cursor, options->seed) / options->speed - engine->own_cost;
}

/* Times the cursor on the first calls, which is cheaper than timing every one. The least of several batches is free of
 * interruptions and of what a token costs the first time. */
static double measure_own_cost(struct replay *replay)
{
    enum { BATCHES = 16, CALLS = 128 };
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    double least = 0;
    for (int batch = 0, calls = CALLS; batch < BATCHES && calls == CALLS; batch++) {
        double start = now_seconds();
        for (calls = 0; calls < CALLS && rondo_cursor_next(cursor) != NULL;)
            calls++;
        double cost = (now_seconds() - start) / CALLS;
        least = calls == CALLS && (batch == 0 || cost < least) ? cost : least;
    }
    replay_close_cursor(replay, cursor);
    return least;
}

static void share_out_time(struct engine *engine, double seconds, uint64_t ticks)
{
    struct layer_totals *layers = engine->outcome.layers;
    double rest = seconds - engine->pacer.waited;
    for (enum layer layer = 0; layer < LAYER_MPI; layer++) {
        layers[layer].seconds = seconds * (double)engine->ticks[layer] / (double)larger(ticks, 1);
        rest -= layers[layer].seconds;
    }
    layers[LAYER_MPI].seconds = rest > 0 && engine->replay->has_mpi ? rest : 0;
}

/* Returns the seconds that it waited. */
static double begin_stream(struct engine *engine, const struct stream_facts *stream)
{
    struct replay *replay = engine->replay;
    if (engine->mark != NULL) {
        /* The process may have ended its program here, which a consumer must find flushed. */
        replay_flush_streams(replay);
        schedule_advance(engine->mark, UINT64_MAX);
    }
    engine->mark = schedule_find(replay->schedule, stream->actor);
    engine->stream_start = replay->position;
    double waited = schedule_await(replay, (struct edge){0, EDGE_GATE, (int64_t)stream->actor});
    /* Exact delays count from the start of the job, and others from that of the stream's program. */
    double early = engine->origin + stream->start / replay->options.speed - now_seconds();
    if (replay->options.delay && early > 0 && !replay->call->is_timed)
        engine->pacer.owed = early;
    return waited;
}

static double await_others(struct engine *engine)
{
    struct replay *replay = engine->replay;
    const struct stream_facts *stream = order_new_stream(engine->cursor);
    double waited = stream != NULL ? begin_stream(engine, stream) : 0;
    for (struct edge edge; order_next_edge(engine->cursor, replay->position - engine->stream_start, &edge);)
        waited += schedule_await(replay, edge);
    engine->pacer.waited += waited;
    return waited;
}

/* The time before a call includes any that the job spent waiting for other threads, so a wait here counts towards it.
 */
static void pass_time(struct engine *engine, double waited)
{
    struct replay *replay = engine->replay;
    double delay = replay->position == 0 ? engine->first_delay : draw_delay(engine);
    if (UNLIKELY(replay->position == 0 && replay->call->is_timed))
        waited = now_seconds() - engine->origin;
    if (UNLIKELY(waited > 0))
        delay = delay > waited ? delay - waited : 0;
    engine->pacer.owed += delay + (engine->in_library > 0 ? engine->in_library : 0);
    engine->in_library = 0;
    if (UNLIKELY(engine->pacer.owed >= engine->pacer.shortest)) {
        replay_unlock(replay);
        pacer_wait(&engine->pacer);
        replay_lock(replay);
    }
}

/* The plugins' time counts towards the next delay, and for no layer. */
static void tell_onlookers(struct engine *engine, double start)
{
    double end = now_seconds();
    onlookers_tell(engine->replay, engine->onlookers, end - start);
    double seconds = now_seconds() - end;
    engine->pacer.waited += seconds;
    engine->pacer.owed -= engine->replay->options.delay ? seconds : 0;
}

static void take_call(struct engine *engine)
{
    struct replay *replay = engine->replay;
    const rondo_call *call = replay->call;
    const struct step_plan *step = &engine->plan->steps[call->function->index];
    if (replay->call_arena.used > sizeof(struct arena_header))
        arena_reset(&replay->call_arena);
    if (call->depth <= engine->top && replay->options.posix_only)
        lowering_end(replay, &engine->lowering);
    double waited = UNLIKELY(replay->schedule != NULL) ? await_others(engine) : 0;
    if (call->depth == 0)
        pass_time(engine, waited);
    double start = UNLIKELY(engine->onlookers != NULL) ? now_seconds() : 0;
    if (call->depth <= engine->top) {
        /* Each call of a library adds its time, and each call beneath one takes its own away. */
        int sign = (step->action == ACTION_DESCEND) - (call->depth > 0);
        if (UNLIKELY(sign != 0) && replay->options.delay)
            engine->in_library += sign * rondo_cursor_seconds(engine->cursor) / replay->options.speed;
        engine->top = call->depth + (step->action == ACTION_DESCEND);
        replay_call(engine, step);
    } else if (layer_is_mpi(step->layer) && replay->has_mpi && step->action != ACTION_LOWER) {
        replay_callback_call(replay, step->replayer);
    } else if (replay->options.posix_only) {
        lowering_continue(replay, &engine->lowering);
        replay_call(engine, step);
    }
    if (UNLIKELY(engine->onlookers != NULL))
        tell_onlookers(engine, start);
}

void engine_prepare(struct engine *engine)
{
    struct replay *replay = engine->replay;
    engine->pacer = pacer_make(replay->options.spin);
    engine->own_cost = replay->options.delay ? measure_own_cost(replay) : 0;
    engine->cursor = replay_open_cursor(replay, NULL);
    /* The first draw reads ahead through the whole thread. */
    replay->call = rondo_cursor_next(engine->cursor);
    engine->first_delay = replay->call == NULL ? 0 : draw_delay(engine);
    /* Another thread may have spent part of its first delay on MPI_Init, which is no part of a replay. */
    if (replay->thread > 0 && replay->options.delay && replay->call != NULL && !replay->call->is_timed)
        engine->first_delay -= engine->plan->start_seconds / replay->options.speed;
}

void engine_run(struct engine *engine)
{
    enum { TICKS_BETWEEN_LOOKS = 10000000 };
    struct replay *replay = engine->replay;
    double start = now_seconds();
    uint64_t start_ticks = now_ticks(), next_look = 0;
    struct progress progress = progress_begin("rank 0's calls", engine->plan->calls);
    for (replay->position = 0; replay->call != NULL && replay->position < engine->horizon;) {
        take_call(engine);
        replay->position++;
        if (engine->shows_progress && now_ticks() >= next_look) {
            progress_update(&progress, replay->position);
            next_look = now_ticks() + TICKS_BETWEEN_LOOKS;
        }
        replay->call = rondo_cursor_next(engine->cursor);
        if (engine->mark != NULL && replay->call != NULL)
            schedule_advance(engine->mark, replay->position - engine->stream_start);
    }
    lowering_end(replay, &engine->lowering);
    replay_close_cursor(replay, engine->cursor);
    replay_end_requests(replay);
    if (--replay->process->threads_left == 0) {
        replay_flush_streams(replay);
        replay_end_transfers(replay, -1);
    }
    if (engine->mark != NULL)
        schedule_advance(engine->mark, UINT64_MAX);
    share_out_time(engine, now_seconds() - start, now_ticks() - start_ticks);
    progress_clear(&progress);
}

void outcome_add(struct outcome *sum, const struct outcome *other, bool are_threads)
{
    sum->reissued += other->reissued;
    sum->differed += other->differed;
    sum->left_out += other->left_out;
    sum->first_difference = sum->first_difference.function != NULL ? sum->first_difference : other->first_difference;
    layer_totals_add(sum->layers, other->layers, are_threads);
}
