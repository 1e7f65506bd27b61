#include "wrap/core/repeat_path.h"

_Static_assert(CONFLICT_ENTRIES < UINT16_MAX, "a repeat holds an entry's number");

enum { WORTHWHILE_REPEATS = 4, MOST_PATIENCE = 255, RESIZES_PER_READING = 16, MISSES_PER_LEARNING = 7 };

struct repeat *repeat_find_sibling(struct thread *thread, const void *caller, uintptr_t frame)
{
    const struct call_stack *stack = tracer_is_recording() ? stack_find(&thread->sites, caller, frame, false) : NULL;
    struct repeat *repeat = stack == NULL ? NULL : repeat_of_stack(thread, stack);
    return repeat != NULL && repeat->stack == stack && repeat->caller == caller &&
                   repeat->changes == repeat_changes(repeat->layer)
               ? repeat
               : NULL;
}

static uint64_t at_least_zero(uint64_t ticks)
{
    return (int64_t)ticks < 0 ? 0 : ticks;
}

/* With other threads or processes, a long call or gap must take the full path, which detects waits
 * (wait_detection.h). */
static bool may_hold_wait(uint64_t idle, uint64_t start, uint64_t end)
{
    return tracer.keeps_order && (start > idle + WAIT_SHORTEST || end > start + WAIT_SHORTEST);
}

void repeat_discount(struct stream_state *state, uint64_t end)
{
    stream_add_overhead(state, at_least_zero(clock_fast_ticks() - end));
}

void repeat_record_time(struct thread *thread, struct repeat *repeat, uint64_t end)
{
    uint64_t start = at_least_zero(thread->calls[0].start), bytes = (uint64_t)repeat->bytes;
    end = at_least_zero(end);
    bool must_end = may_hold_wait(thread->stream.state->idle, start, end);
    /* An MPI call often follows several others in turn, and learning anew each time would cost more than it saves. */
    if (repeat->layer == LAYER_MPI && !must_end && ++repeat->misses % MISSES_PER_LEARNING != 0) {
        if (stream_time_message(&thread->stream, repeat->token, start, end, bytes, 0))
            repeat->usual = (struct usual_times){0};
        if (thread->stream.transactions != thread->discounted_transactions)
            repeat_discount(thread->stream.state, end);
        thread->discounted_transactions = thread->stream.transactions;
        return;
    }
    if (repeat->is_resized)
        stream_time(&thread->stream, repeat->token, start, end, bytes);
    else
        repeat->usual = stream_time_and_learn(&thread->stream, repeat->token, start, end, bytes,
                                              tracer.keeps_order ? WAIT_SHORTEST : UINT64_MAX);
    if (must_end && end > start + WAIT_SHORTEST)
        waits_after_long_call(thread, start, end);
    if (must_end)
        repeat_end(repeat->token);
    /* Reading the clock would cost as much as the work for a new size, so most calls reuse an earlier time. */
    if (repeat->is_resized && !must_end && thread->stream.transactions == thread->resizing.transactions &&
        ++thread->resizing.count % RESIZES_PER_READING != 0) {
        stream_add_overhead(thread->stream.state, thread->resizing.ticks);
        return;
    }
    uint64_t ticks = at_least_zero(clock_fast_ticks() - end);
    if (repeat->is_resized && thread->stream.transactions == thread->resizing.transactions)
        thread->resizing.ticks = smaller(ticks, 2 * thread->resizing.ticks + RESIZES_PER_READING);
    thread->resizing.transactions = thread->stream.transactions;
    stream_add_overhead(thread->stream.state, ticks);
}

void repeat_expand_call(struct thread *thread)
{
    const struct repeat *repeat = thread->repeating;
    thread->repeating = NULL;
    thread->depth = 0;
    struct call *call = call_prepare(thread, repeat->function, repeat->layer,
                                     &(struct known_caller){.caller = repeat->stack->caller}, repeat->frame);
    call->caller = stack_user_caller(repeat->stack);
    call->start = at_least_zero(call->start);
    if (repeat->file == NULL)
        return;
    call->wanted = true;
    call->moves_descriptor = repeat->layer == LAYER_STDIO;
    call->file = repeat->file;
    /* These columns still hold what the first call of the repeat stored. */
    const struct column *file = &repeat->token->columns[repeat->token->traits.file_column];
    call->slot = file[0].last;
    call->names[call->name_count++] = (struct name_row){repeat->token->key.names[0], file[1].last};
}

struct call *repeat_fall_back(struct thread *thread, const struct repeat *repeat)
{
    if (!tracer_is_recording())
        thread_wait_to_work(thread);
    if (thread->repeating == repeat)
        repeat_expand_call(thread);
    thread_end_work(thread);
    return thread->calls;
}

/* Doubles the wait before the next attempt, so that a site whose calls seldom repeat seldom pays for trying. */
static void put_off(struct token *token)
{
    token->repeat.wait = token->repeat.patience =
        (int16_t)smaller(2 * (uint64_t)token->repeat.patience + 1, MOST_PATIENCE);
}

void repeat_end(struct token *token)
{
    struct repeat *repeat = token->repeat.held;
    if (repeat->token == token)
        repeat->caller = NULL;
    token->repeat.held = NULL;
    if (token->repeats >= WORTHWHILE_REPEATS)
        token->repeat.wait = token->repeat.patience = 0;
    else
        put_off(token);
    stream_end_streak(token);
}

static bool take_file(struct repeat *repeat, const struct call *call)
{
    const struct open_file *file = repeat->file = call->file;
    struct column *offsets = &call->token->columns[call->token->traits.offset_column];
    repeat->offsets = call->layer == LAYER_STDIO && offsets[-1].last != 0 ? NULL : offsets;
    repeat->end = &call->thread->offsets.ends[offset_predictor(call->slot, false)];
    if (call->bytes <= 0 || call->offset < 0)
        return false;
    return call->layer == LAYER_STDIO
               ? file->view.user == call->thread && !file->view.is_contended
               : offsets[-AMOUNT_TO_OFFSET].last == call->bytes && !file->appends && !file->is_direct;
}

/* Returns a bit for each column that changes during a repeat, and that a `moves` line of kinds.def stores. */
static uint64_t moving_columns(const struct call *call)
{
    uint64_t offsets = call->file == NULL ? 0 : (uint64_t)1 << call->token->traits.offset_column;
    return call->layer == LAYER_POSIX ? offsets | offsets >> 1 | offsets >> AMOUNT_TO_OFFSET : offsets;
}

/* A repeat relies on what its first call looked up. So it begins only if nothing has changed since the call before. */
struct repeat *repeat_begin(struct call *call)
{
    struct token *token = call->token;
    uint64_t changes = repeat_changes(call->layer);
    uint32_t order_changes = shared_state->order_changes;
    token->repeat.is_watching = !token->repeat.is_watching;
    if (token->repeat.is_watching) {
        token->repeat.news = changes << 32 | order_changes;
        return NULL;
    }
    struct repeat begun = {.caller = call->return_address,
                           .frame = call->frame,
                           .stack = stack_find(&call->thread->sites, call->return_address, call->frame, false),
                           .function = (uint16_t)call->function,
                           .layer = (uint8_t)call->layer,
                           .changes = changes,
                           .order_changes = order_changes,
                           .is_timed = tracer.clock != CLOCK_OFF,
                           .symbol = arena_ref(&call->thread->stream.arena, token),
                           .token = token,
                           .bytes = call->bytes};
    begun.access_record = tracer.keeps_order ? (uint16_t)order_record_for_repeats(call) : 0;
    if (token->repeat.news != (changes << 32 | order_changes) || !tracer_is_recording() || call->depth > 0 ||
        !call->ok || begun.stack == NULL || (call->file != NULL && tracer.checks_all) || tracer.is_exact ||
        may_hold_wait(RELAXED(call->thread->order.timed_at), call->start, call->end) || !clock_is_fast() ||
        (tracer.keeps_order && begun.access_record == 0) || (call->file != NULL && !take_file(&begun, call)) ||
        !stream_begin_streak(token, moving_columns(call))) {
        put_off(token);
        return NULL;
    }
    struct repeat *repeat = token->repeat.held = repeat_of_stack(call->thread, begun.stack);
    call->thread->has_sibling_repeats |= begun.stack->is_sibling;
    memcpy(begun.outer, begun.stack->outer, smaller(begun.stack->count, REPEAT_SLOTS) * sizeof *begun.outer);
    *repeat = begun;
    return repeat;
}
