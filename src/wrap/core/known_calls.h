/* Shorter versions of the steps of call.h, for an MPI call whose stack has been seen before.
 *
 * The stack then leads straight to the call's token. thread->calls[0] is left as the last such call had it, and the
 * call reads the clock only around the real call. What the tracer itself takes is measured in one call of many, and
 * that estimate is subtracted from the gaps of the others. Anything unusual, such as a nested call, clears `is_known`,
 * and each step then leaves the rest to its counterpart in call.h.
 *
 * A *brief* function, such as MPI_Comm_rank, takes less time than reading the clock does. So only its measured calls
 * read it, and the others count as taking as long as those did. The gap before such a call goes to the next call. */
#pragma once

#include "wrap/core/call.h"

/* The steps of call.h, out of line. */
struct call *general_enter(enum function_id function, enum layer layer, const void *caller, const void *frame);
void general_start(struct call *call);
bool general_stop(struct call *call, const void *frame, bool ok, int error);
bool general_select(struct call *call);
void general_commit(struct call *call);
void general_leave(struct call *call);

void known_reset(struct thread *thread);
void known_begin_sample(struct call *call, struct token *token);
void known_time_measured(struct call *call, bool is_brief);
void known_discount(struct call *call);

/* Returns the call's stack and leaves the thread busy, or returns NULL if the stack does not know its token. */
ALWAYS_INLINE struct call_stack *known_find(struct thread *thread, enum function_id function, const void *caller,
                                            const void *frame)
{
    if (UNLIKELY(thread == NULL || RELAXED(thread->busy) || thread->depth > 0))
        return NULL;
    SET_RELAXED(thread->busy, true);
    IN_ORDER();
    struct call_stack *stack =
        LIKELY(tracer_is_recording()) ? stack_find(&thread->sites, caller, (uintptr_t)frame, false) : NULL;
    if (LIKELY(stack != NULL && stack->function == function + 1U)) {
        thread->sites.previous = stack;
        return stack;
    }
    thread_end_work(thread);
    return NULL;
}

/* `stack` is what known_find() returned. */
ALWAYS_INLINE struct call *known_enter(struct thread *thread, const struct call_stack *stack, enum function_id function,
                                       const void *caller, const void *frame)
{
    if (UNLIKELY(stack == NULL || RELAXED(tracer.keeps_order))) {
        if (stack != NULL)
            thread_end_work(thread);
        return general_enter(function, LAYER_MPI, caller, frame);
    }
    struct call *call = thread->calls;
    if (UNLIKELY(!call->is_known))
        known_reset(thread);
    call->caller = call->return_address = caller;
    call->frame = (uintptr_t)frame;
    call->function = function;
    call->token = stack->token;
    call->bytes = 0;
    thread->depth = 1;
    if (UNLIKELY(--call->token->estimates.countdown < 0))
        known_begin_sample(call, call->token);
    return call;
}

ALWAYS_INLINE uint64_t known_ticks(void)
{
    return LIKELY(tracer.clock != CLOCK_OFF) ? clock_fast_ticks() : 0;
}

ALWAYS_INLINE void known_start(struct call *call, bool is_brief)
{
    if (UNLIKELY(!call->is_known)) {
        general_start(call);
        return;
    }
    struct thread *thread = first_call_thread(call);
    call_announce(thread->stream.state, 0, active_call_of(&call->token->key));
    call->start = is_brief && LIKELY(!call->is_measured) ? NOT_TIMED : known_ticks();
    thread_end_work(thread);
}

ALWAYS_INLINE bool known_stop(struct call *call, const void *frame, bool ok, bool is_brief)
{
    if (UNLIKELY(!call->is_known || call->frame != (uintptr_t)frame))
        return general_stop(call, frame, ok, 0);
    call->end = is_brief && LIKELY(!call->is_measured) ? NOT_TIMED : known_ticks();
    call->ok = ok;
    SET_RELAXED(first_call_thread(call)->busy, true);
    IN_ORDER();
    return LIKELY(tracer_is_recording()) || general_stop(call, frame, ok, 0);
}

ALWAYS_INLINE bool known_select(struct call *call)
{
    if (UNLIKELY(!call->is_known || !tracer_records(LAYER_MPI) || RELAXED(tracer.keeps_order)))
        return general_select(call);
    call->column = call->token->columns;
    if (UNLIKELY(call->token->repeat.held != NULL))
        repeat_end(call->token);
    return true;
}

ALWAYS_INLINE void known_commit(struct call *call, bool is_brief)
{
    if (UNLIKELY(!call->is_known)) {
        general_commit(call);
        return;
    }
    struct thread *thread = first_call_thread(call);
    struct token *token = call->token;
    stream_push(&thread->stream, token);
    struct stream_state *state = thread->stream.state;
    uint64_t calls = state->order.calls;
    SET_RELEASED(thread->order.finished, calls);
    if (UNLIKELY(call->is_measured)) {
        known_time_measured(call, is_brief);
    } else if (is_brief && LIKELY(tracer.clock != CLOCK_OFF)) {
        stream_add_overhead(state, token->estimates.own);
        stream_time_message(&thread->stream, token, state->idle, state->idle + token->estimates.duration, 0, 0);
    } else if (LIKELY(tracer.clock != CLOCK_OFF)) {
        stream_time_message(&thread->stream, token, call->start, call->end, (uint64_t)call->bytes,
                            token->estimates.own);
    }
    SET_RELAXED(thread->order.timed_at, state->idle);
    SET_RELEASED(thread->order.timed_calls, calls);
}

ALWAYS_INLINE void known_leave(struct call *call)
{
    if (UNLIKELY(!call->is_known)) {
        general_leave(call);
        return;
    }
    struct thread *thread = first_call_thread(call);
    if (UNLIKELY(call->is_measured || thread->stream.transactions != thread->discounted_transactions))
        known_discount(call);
    thread->stream.state->active_calls[0] = 0;
    thread->depth = 0;
    thread_end_work(thread);
}
