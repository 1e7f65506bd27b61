#include "replay/engine.h"

#include "base/command/progress_bar.h"
#include "model/polls.h"
#include "model/replay_delays.h"
#include "replay/mpi/handles.h"
#include "replay/mpi/requests.h"
#include "replay/posix/aio_and_copies.h"
#include "replay/posix/stdio_streams.h"
#include "replay/replay_plugins.h"
#include "replay/stream_schedule.h"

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

/* Calls can be too quick to time one by one, so consecutive calls of one layer are timed together. */
static void change_layer(struct engine *engine, enum layer layer)
{
    const struct pacer *pacer = &engine->replay->pacer;
    uint64_t now = now_ticks(), outside = pacer->outside + pacer->spent + (pacer->is_timing ? now - pacer->since : 0);
    uint64_t passed = now - engine->layer_since;
    if (engine->layer != LAYERS)
        engine->ticks[engine->layer] += passed - smaller(passed, outside - engine->outside_since);
    engine->layer = layer;
    engine->layer_since = now;
    engine->outside_since = outside;
}

static __attribute__((noinline)) void note_difference(struct engine *engine)
{
    struct replay *replay = engine->replay;
    replay->differs = false;
    replay_forget_position(replay);
    if (engine->outcome.differed++ > 0)
        return;
    struct difference *first = &engine->outcome.first_difference;
    const char *file = replay->call->file != NULL ? replay->call->file : "";
    *first = (struct difference){replay->call->function->name, replay->call->thread, replay->position, ""};
    /* The end of a long path says the most. */
    (void)snprintf(first->file, sizeof first->file, "%s",
                   file + strlen(file) - smaller(strlen(file), sizeof first->file - 1));
}

static void note_left_out(struct engine *engine)
{
    if (engine->outcome.left_out++ == 0)
        engine->outcome.first_left_out = engine->replay->call->function->name;
    engine->replay->left_out = engine->replay->differs = false;
}

ALWAYS_INLINE void reissue(struct engine *engine, const struct function_plan *planned, bool is_emptied)
{
    struct replay *replay = engine->replay;
    if (UNLIKELY(planned->layer != engine->layer))
        change_layer(engine, planned->layer);
    replay->moved = is_emptied ? 0 : replay->call->bytes;
    planned->reissue(replay, is_emptied ? emptied_arguments(replay) : replay->call->args);
    if (UNLIKELY(replay->left_out)) {
        note_left_out(engine);
        return;
    }
    engine->outcome.layers[planned->layer].bytes += (double)replay->moved;
    engine->outcome.reissued += !is_emptied;
    if (UNLIKELY(replay->differs))
        note_difference(engine);
}

static void replay_call(struct engine *engine, const struct function_plan *planned)
{
    struct replay *replay = engine->replay;
    const rondo_call *call = replay->call;
    if (planned->action == ACTION_DESCEND || planned->action == ACTION_NOTHING)
        return;
    if (planned->action == ACTION_LOWER) {
        lowering_begin(replay, &engine->lowering);
    } else if (planned->action == ACTION_LEAVE_OUT || (UNLIKELY(call->failed) && !is_reproducible(call))) {
        if (replay->has_mpi)
            replay_leave_out(replay);
        replay->left_out = true;
    } else if (planned->action == ACTION_SYNCHRONISE) {
        change_layer(engine, LAYER_MPI);
        synchronise_like(replay);
    } else {
        if (planned->is_narrowed)
            check_width(replay);
        replay->unseen = planned->action == ACTION_EMPTY;
        replay->needs_plain_types = planned->layer == LAYER_MPIIO && replay->has_large_types;
        reissue(engine, planned, replay->unseen);
        replay->unseen = replay->needs_plain_types = false;
    }
    if (replay->left_out)
        note_left_out(engine);
}

static double draw_delay(const struct engine *engine)
{
    const struct options *options = &engine->replay->options;
    if (!options->delay)
        return 0;
    double delay = rondo_cursor_draw_delay(engine->cursor, options->seed);
    return (UNLIKELY(engine->replay->call->is_timed) ? delay - delays_overhead(engine->cursor) : delay) *
           engine->slowness;
}

/* When a call may start, according to its edges from other streams. */
struct release {
    double began;    /* when the first edge was read, or 0 if the call has none */
    uint64_t ticks;  /* the same, in ticks */
    double earliest; /* the call must not start before this time */
    double delay;    /* replaces the drawn delay, unless it is below 0 */
    bool has_lag;
};

static void follow_edge(struct engine *engine, struct edge edge, struct release *release)
{
    double lag = order_lag_seconds(edge) * engine->slowness;
    if (release->began == 0) {
        pacer_expect_work(&engine->replay->pacer);
        release->began = now_seconds();
        release->ticks = now_ticks();
    }
    if (edge.stream_id == EDGE_BUSY) {
        release->delay = lag;
        return;
    }
    double time = edge.stream_id == EDGE_START ? engine->origin : schedule_await(engine->replay, edge);
    release->has_lag |= edge.lag != 0 && time > 0;
    release->earliest = time + lag > release->earliest ? time + lag : release->earliest;
}

static void begin_stream(struct engine *engine, const struct stream_info *stream)
{
    struct replay *replay = engine->replay;
    if (engine->mark != NULL) {
        /* The job's process may have ended its program here, so a reader must find its stdio buffers flushed. */
        replay_flush_streams(replay);
        schedule_advance(engine->mark, UINT64_MAX, &replay->pacer);
    }
    engine->mark = schedule_find(replay->schedule, stream->stream_id);
    engine->stream_start = replay->position;
}

/* Returns the delay before a stream's first call. Without a lag, the stream begins when it did in the job. Exact gaps
 * already count from that time. */
static double first_delay_of(const struct engine *engine, const struct stream_info *stream, double delay,
                             struct release *release)
{
    const struct replay *replay = engine->replay;
    if (release->has_lag)
        return 0;
    if (replay->call->is_timed)
        return delay;
    /* Another thread may have spent part of its first gap on MPI_Init, which is no part of a replay. */
    if (replay->position == 0 && replay->thread > 0)
        delay -= engine->plan->start_seconds * engine->slowness;
    double start = engine->origin + stream->start * engine->slowness + delay;
    release->earliest = start > release->earliest ? start : release->earliest;
    return delay;
}

/* Waits for the streams that the call depends on. Its own delay passes meanwhile. Returns the time still to wait. */
static double await_others(struct engine *engine, double delay)
{
    struct replay *replay = engine->replay;
    struct pacer *pacer = &replay->pacer;
    struct release release = {.delay = -1};
    const struct stream_info *stream = order_new_stream(engine->cursor);
    if (stream != NULL) {
        begin_stream(engine, stream);
        follow_edge(engine, (struct edge){0, EDGE_BARRIER, (int64_t)stream->stream_id, 0}, &release);
    }
    for (struct edge edge; order_next_edge(engine->cursor, replay->position - engine->stream_start, &edge);)
        follow_edge(engine, edge, &release);
    if (LIKELY(release.began == 0))
        return delay;
    delay = stream != NULL ? first_delay_of(engine, stream, delay, &release) : delay;
    double due = release.began + pacer->owed + (release.delay >= 0 ? release.delay : delay);
    due = release.earliest > due ? release.earliest : due;
    pacer_skip_since(pacer, release.ticks);
    return replay->options.delay ? due - now_seconds() - pacer->owed : 0;
}

static __attribute__((noinline)) void pass_time(struct engine *engine, double delay)
{
    struct replay *replay = engine->replay;
    replay->pacer.owed += delay;
    if (UNLIKELY(engine->in_library != 0) && replay->call->depth == 0) {
        replay->pacer.owed += engine->in_library > 0 ? engine->in_library : 0;
        engine->in_library = 0;
    }
    if (pacer_must_wait(&replay->pacer)) {
        replay_unlock(replay);
        pacer_wait(&replay->pacer);
        replay_lock(replay);
    }
}

/* The plugins' time counts as the engine's work, so it is taken off the delays. */
static void report_to_plugins(struct engine *engine, double start)
{
    double seconds = now_seconds() - start;
    pacer_expect_work(&engine->replay->pacer);
    replay_plugins_report_call(engine->replay, engine->plugins, seconds);
}

ALWAYS_INLINE void clear_call_arena(struct replay *replay)
{
    if (replay->call_arena.used > sizeof(struct arena_header))
        arena_reset(&replay->call_arena);
}

/* Returns whether to skip this poll. Of a loop that only waits, replay makes the first few polls and the last one. */
ALWAYS_INLINE bool spares_poll(struct engine *engine, const struct function_plan *planned)
{
    enum { POLLS_KEPT = 8 };
    const rondo_call *call = engine->replay->call;
    bool is_empty = engine->polls_to_wait[call->token] && poll_found_nothing(call, planned->poll_answer_param);
    engine->empty_polls = is_empty ? engine->empty_polls + 1 : 0;
    if (engine->empty_polls <= POLLS_KEPT)
        return false;
    engine->outcome.polls_spared++;
    engine->top = 0;
    pacer_skip_call(&engine->replay->pacer);
    return true;
}

static __attribute__((noinline)) void take_call(struct engine *engine)
{
    struct replay *replay = engine->replay;
    const rondo_call *call = replay->call;
    const struct function_plan *planned = plan_of_call(replay, call);
    clear_call_arena(replay);
    if (call->depth <= engine->top && replay->options.posix_only)
        lowering_end(replay, &engine->lowering);
    double delay = replay->position == 0 ? engine->first_delay : call->depth == 0 ? draw_delay(engine) : 0;
    bool is_spared = UNLIKELY(engine->polls_to_wait != NULL) && spares_poll(engine, planned);
    if (UNLIKELY(replay->schedule != NULL))
        delay = await_others(engine, is_spared ? 0 : delay);
    if (is_spared)
        return;
    pass_time(engine, delay);
    double start = UNLIKELY(engine->plugins != NULL) ? now_seconds() : 0;
    if (call->depth <= engine->top) {
        /* A library's own time is that of its calls, less that of the calls beneath them. */
        int sign = (planned->action == ACTION_DESCEND) - (call->depth > 0);
        if (UNLIKELY(sign != 0) && replay->options.delay)
            engine->in_library += sign * rondo_cursor_seconds(engine->cursor) * engine->slowness;
        engine->top = call->depth + (planned->action == ACTION_DESCEND);
        replay_call(engine, planned);
    } else if (layer_is_mpi(planned->layer) && replay->has_mpi && planned->action != ACTION_LOWER) {
        replay_callback_call(replay, planned->replayer);
    } else if (replay->options.posix_only) {
        lowering_continue(replay, &engine->lowering);
        replay_call(engine, planned);
    }
    if (UNLIKELY(engine->plugins != NULL))
        report_to_plugins(engine, start);
    pacer_end_call(&replay->pacer, call->token);
}

/* The fast loop, since some programs make millions of calls a second. It does what take_call() does for a plain call
 * when no other stream, plugin or library is involved. It returns at the first other call, or at position `end`. */
static void take_plain_calls(struct engine *engine, uint64_t end)
{
    struct replay *replay = engine->replay;
    struct pacer *pacer = &replay->pacer;
    const struct function_plan *function_plans = replay->process->function_plans;
    for (const rondo_call *call = replay->call; call != NULL && replay->position < end; replay->position++) {
        const struct function_plan *planned = &function_plans[call->function->index];
        if (!planned->is_plain || call->depth > 0 || call->failed || call->is_timed)
            return;
        double delay = replay->options.delay ? delays_draw(engine->cursor, replay->options.seed) * engine->slowness : 0;
        if (engine->polls_to_wait == NULL || !spares_poll(engine, planned)) {
            pacer->owed += delay;
            if (pacer_must_wait(pacer))
                pass_time(engine, 0);
            clear_call_arena(replay);
            reissue(engine, planned, false);
            pacer_end_call(pacer, call->token);
        }
        call = replay->call = rondo_cursor_next(engine->cursor);
    }
}

void engine_prepare(struct engine *engine)
{
    struct replay *replay = engine->replay;
    engine->slowness = replay->options.delay ? 1 / replay->options.speed : 0;
    engine->layer = LAYERS;
    engine->cursor = replay_open_cursor(replay, NULL);
    /* The first draw reads ahead through the whole thread. */
    replay->call = rondo_cursor_next(engine->cursor);
    engine->first_delay = replay->call == NULL ? 0 : draw_delay(engine);
}

void engine_run(struct engine *engine)
{
    enum { TICKS_BETWEEN_LOOKS = 10000000, CALLS_BETWEEN_LOOKS = 256 };
    struct replay *replay = engine->replay;
    uint64_t next_look = 0;
    bool is_alone = replay->schedule == NULL && engine->plugins == NULL && !replay->options.posix_only;
    pacer_start(&replay->pacer, replay->options.spin);
    replay->pacer.owed = engine->origin - now_seconds();
    struct progress progress = progress_begin("rank 0's calls", engine->plan->calls);
    for (replay->position = 0; replay->call != NULL && replay->position < engine->cutoff;) {
        take_call(engine);
        replay->position++;
        if (engine->shows_progress && now_ticks() >= next_look) {
            progress_update(&progress, replay->position);
            next_look = now_ticks() + TICKS_BETWEEN_LOOKS;
        }
        replay->call = rondo_cursor_next(engine->cursor);
        if (engine->mark != NULL && replay->call != NULL)
            schedule_advance(engine->mark, replay->position - engine->stream_start, &replay->pacer);
        if (is_alone && engine->top == 0 && engine->in_library == 0)
            take_plain_calls(engine, smaller(engine->cutoff, replay->position + CALLS_BETWEEN_LOOKS));
    }
    lowering_end(replay, &engine->lowering);
    replay_close_cursor(replay, engine->cursor);
    replay_end_requests(replay);
    if (--replay->files->threads_left == 0) {
        replay_flush_streams(replay);
        replay_end_transfers(replay, ALL_SLOTS);
        if (replay->files != &replay->process->files)
            replay_close_all(replay);
    }
    if (engine->mark != NULL)
        schedule_advance(engine->mark, UINT64_MAX, &replay->pacer);
    change_layer(engine, LAYERS);
    for (enum layer layer = 0; layer < LAYERS; layer++)
        engine->outcome.layers[layer].seconds = seconds_of_ticks(engine->ticks[layer]);
    progress_clear(&progress);
}

void outcome_add(struct outcome *sum, const struct outcome *other, bool are_threads)
{
    sum->reissued += other->reissued;
    sum->differed += other->differed;
    sum->polls_spared += other->polls_spared;
    sum->left_out += other->left_out;
    sum->first_difference = sum->first_difference.function != NULL ? sum->first_difference : other->first_difference;
    sum->first_left_out = sum->first_left_out != NULL ? sum->first_left_out : other->first_left_out;
    layer_totals_add(sum->layers, other->layers, are_threads);
}
