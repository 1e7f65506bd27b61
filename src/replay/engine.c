#include "replay/engine.h"

#include "replay/pacer.h"
#include "replay/progress.h"
#include "replay/requests.h"
#include "replay/substitutes.h"

struct engine {
    struct replay *replay;
    const struct plan *plan;
    rondo_cursor *cursor;
    struct pacer pacer;
    double own_cost; /* seconds between one reissued call and the next */
    struct lowering lowering;
    struct outcome outcome;
    uint64_t ticks[LAYERS];
};

/* A failure is reissued if replay's directory will reproduce it, or if it took a message. Others, such as a full disk
 * or a bad argument, would succeed here or cannot be rebuilt. */
static bool is_reproducible(const rondo_call *call)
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
    engine->outcome.layers[step->layer].bytes += (double)replay->moved;
    engine->outcome.reissued += !replay->unseen;
    if (UNLIKELY(replay->differs) && engine->outcome.differed++ == 0)
        engine->outcome.first_difference = call->function->name;
}

static void replay_call(struct engine *engine)
{
    struct replay *replay = engine->replay;
    const rondo_call *call = replay->call;
    const struct step_plan *step = &engine->plan->steps[call->function->index];
    if (replay->call_arena.used > sizeof(struct arena_header))
        arena_reset(&replay->call_arena);
    if (step->action == ACTION_LOWER)
        lowering_begin(replay, &engine->lowering);
    else if (step->action == ACTION_LEAVE_OUT || (UNLIKELY(call->failed) && !is_reproducible(call)))
        engine->outcome.left_out++;
    else if (step->action == ACTION_SYNCHRONISE)
        synchronise_like(replay);
    else if (step->action != ACTION_NOTHING)
        reissue(engine, step);
}

static double draw_delay(const struct engine *engine)
{
    const struct replay *replay = engine->replay;
    /* Other threads ran beside the main one, so their idle time is no part of the job's. */
    if (!replay->options.delay || replay->call->thread != engine->plan->main_thread)
        return 0;
    return rondo_cursor_draw_delay(engine->cursor, replay->options.seed) / replay->options.speed - engine->own_cost;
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
    layers[LAYER_MPI].seconds = rest > 0 ? rest : 0;
}

struct outcome engine_run(struct replay *replay, const struct plan *plan)
{
    const struct options *options = &replay->options;
    struct engine engine = {
        .replay = replay, .plan = plan, .cursor = replay_open_cursor(replay, NULL), .pacer = pacer_make(options->spin)};
    engine.own_cost = options->delay ? measure_own_cost(replay) : 0;
    bool shows_progress = replay->rank == 0 && (options->progress || progress_has_terminal());
    /* The first draw reads ahead through the whole rank, so it comes before the clock starts. */
    replay->call = rondo_cursor_next(engine.cursor);
    double delay = replay->call == NULL ? 0 : draw_delay(&engine);

    PMPI_Barrier(replay->comm);
    double start = now_seconds();
    uint64_t start_ticks = now_ticks();
    struct progress progress = {.total = plan->calls, .start = start, .last = start};
    for (; replay->call != NULL; replay->position++) {
        if (replay->call->depth == 0) {
            if (options->posix_only)
                lowering_end(&engine.lowering);
            pacer_add(&engine.pacer, replay->position == 0 ? delay : draw_delay(&engine));
            replay_call(&engine);
        } else if (options->posix_only) {
            lowering_continue(replay, &engine.lowering);
            replay_call(&engine);
        }
        if (shows_progress && now_ticks() >= progress.next_tick)
            progress_update(&progress, replay->position);
        replay->call = rondo_cursor_next(engine.cursor);
    }
    lowering_end(&engine.lowering);
    replay_close_cursor(replay, engine.cursor);
    share_out_time(&engine, now_seconds() - start, now_ticks() - start_ticks);
    PMPI_Barrier(replay->comm);
    engine.outcome.seconds = now_seconds() - start;
    progress_clear(&progress);
    replay_end_requests(replay);
    return engine.outcome;
}
