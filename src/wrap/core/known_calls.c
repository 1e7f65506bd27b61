#include "wrap/core/known_calls.h"

/* A token with an estimate above this many ticks is measured each time, which then costs little. */
enum { CALLS_PER_SAMPLE = 61, LONGEST_ESTIMATE = 1000 };

struct call *general_enter(enum function_id function, enum layer layer, const void *caller, const void *frame)
{
    return call_enter(function, layer, caller, frame);
}

void general_start(struct call *call)
{
    call_start(call);
}

bool general_stop(struct call *call, const void *frame, bool ok, int error)
{
    return call_stop(call, frame, ok, error);
}

/* Also lets the call's stack know its token. */
bool general_select(struct call *call)
{
    /* The call may have stopped being known while it ran. */
    if (call->end == NOT_TIMED)
        call->end = clock_ticks();
    call->start = call->start == NOT_TIMED ? call->end : call->start;
    call->thread->entered = call->is_known ? call->start : call->thread->entered;
    call->is_known = false;
    if (!call_select(call))
        return false;
    struct call_stack *stack = call->thread->sites.previous;
    if (call->layer == LAYER_MPI && call->depth == 0 && !call->pushed && call->name_count == 0 && stack != NULL &&
        stack->site == call->token->key.site && clock_is_fast() && !tracer.is_exact &&
        call->thread->interrupted == NULL) {
        stack->token = call->token;
        stack->function = (uint16_t)(call->function + 1);
    }
    return true;
}

void general_commit(struct call *call)
{
    call_commit(call);
}

void general_leave(struct call *call)
{
    call_leave(call);
}

void known_reset(struct thread *thread)
{
    struct call *call = call_prepare(thread, 0, LAYER_MPI, &(struct known_caller){0}, 0);
    call->is_known = true;
    call->is_measured = call->is_sample = false;
}

void known_begin_sample(struct call *call, struct token *token)
{
    bool is_slow = token->estimates.own > LONGEST_ESTIMATE || token->estimates.duration > LONGEST_ESTIMATE;
    token->estimates.countdown = is_slow ? 0 : CALLS_PER_SAMPLE;
    call->is_measured = call->is_sample = true;
    call->thread->entered = clock_ticks();
}

/* An interruption must not spoil the estimate, so a sample counts for little more than the estimate so far. */
static uint16_t learn(uint64_t old, uint64_t ticks, uint64_t readings)
{
    enum { FIRST_LIMIT = 256, WEIGHT = 4 };
    ticks = smaller(ticks - smaller(ticks, readings), smaller(FIRST_LIMIT + 2 * old, UINT16_MAX));
    return (uint16_t)(old == 0 ? ticks : (old * (WEIGHT - 1) + ticks) / WEIGHT);
}

void known_time_measured(struct call *call, bool is_brief)
{
    struct stream *stream = &call->thread->stream;
    struct token *token = call->token;
    uint64_t start = call->start, own = start - smaller(start, call->thread->entered);
    uint64_t duration = call->end - smaller(call->end, start);
    if (tracer.clock == CLOCK_OFF)
        return;
    if (is_brief) {
        token->estimates.duration = learn(token->estimates.duration, duration, tracer.unmeasured / 2);
        /* Estimates that were too high have taken the stream's time past the clock's. */
        stream->state->idle = smaller(stream->state->idle, start - own);
        start = stream->state->idle + own;
        /* Its next call will tell whether it is as slow again. */
        token->estimates.countdown = duration > LONGEST_ESTIMATE ? 0 : token->estimates.countdown;
    }
    stream_time_message(stream, token, start, start + duration, (uint64_t)call->bytes, own);
}

void known_discount(struct call *call)
{
    struct thread *thread = call->thread;
    uint64_t now = clock_ticks(), after = now - smaller(now, call->end);
    if (call->is_sample && thread->stream.transactions == thread->discounted_transactions)
        call->token->estimates.own = learn(
            call->token->estimates.own, after + call->start - smaller(call->start, thread->entered), tracer.unmeasured);
    stream_add_overhead(thread->stream.state, after);
    thread->discounted_transactions = thread->stream.transactions;
    call->is_measured = call->is_sample = false;
}
