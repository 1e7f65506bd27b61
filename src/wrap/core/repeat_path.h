/* The repeat path: a fast way through a stub for a call that repeats the last one from the same call site.
 *
 * A `struct repeat` holds that last call's raw arguments and results, its *words*. If they come again, and no handle or
 * file descriptor has changed, the same values would be stored. So the stub looks up and encodes nothing, and only adds
 * one to a count (see compress/stream_recorder.h). A stub whose parameters all declare their words runs:
 *
 *     repeat_find, compare the words, repeat_start    or repeat_miss, and then the steps of call.h
 *     the real call
 *     repeat_stop, compare the words, repeat_commit   or repeat_fall_back, and then call.h from call_stop on
 *
 * The steps of call.h end with repeat_is_due and repeat_begin, which set up the repeat for the next call. */
#pragma once

#include "wrap/core/call.h"
#include "wrap/process/shared_state.h"

/* The columns of a pread or pwrite are its amount, its shortfall and the two columns of its offset. */
enum { AMOUNT_TO_OFFSET = 3 };

/* These compare and store a word in its own type, so that no conversion is needed. */
#define ECHO_HAS(echo, index, word)                                    \
    __extension__({                                                    \
        __typeof__(1 ? (word) : (word)) held_;                         \
        __builtin_memcpy(&held_, &(echo)->words[index], sizeof held_); \
        LIKELY(held_ == (word));                                       \
    })
#define ECHO_KEEP(echo, index, word)                                   \
    do {                                                               \
        _Static_assert((index) < ECHO_WORDS, "an echo has room");      \
        __typeof__(1 ? (word) : (word)) held_ = (word);                \
        __builtin_memcpy(&(echo)->words[index], &held_, sizeof held_); \
    } while (0)

ALWAYS_INLINE struct echo *echo_of(struct thread *thread, const void *caller, uintptr_t frame)
{
    _Static_assert(ECHO_CACHE == 1 << 7, "the index has seven bits");
    return &thread->echoes[(uint32_t)((uintptr_t)caller + frame) * 0x9e3779b1U >> 25];
}

ALWAYS_INLINE uint64_t echo_changes(enum layer layer)
{
    return atomic_load_explicit(layer_is_libc(layer) ? &tracer.file_changes : &tracer.handle_changes,
                                memory_order_relaxed);
}

ALWAYS_INLINE bool echo_is_in_order(const struct echo *echo)
{
    return LIKELY(echo->dealings == 0) || echo->news == board->news;
}

/* Several stacks may share a caller and a frame. Only the first gets the cache entry that repeat_find() tries first. */
static inline struct echo *echo_of_stack(struct thread *thread, const struct call_stack *stack)
{
    return echo_of(thread, stack->is_sibling ? stack : stack->caller, stack->frame);
}

/* Returns whether the call has the repeat's stack. A slot without a place ends the list; only a runtime's stack fills
 * it. */
ALWAYS_INLINE bool echo_has_stack(const struct echo *echo)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < ECHO_SLOTS; i++) {
        if (echo->outer[i].place == NULL)
            return true;
        if (UNLIKELY(*echo->outer[i].place != echo->outer[i].address))
            return false;
    }
    return stack_is_current(echo->stack);
}

struct echo *echo_find_sibling(struct thread *thread, const void *caller, uintptr_t frame);

ALWAYS_INLINE void echo_miss(struct thread *thread)
{
    IN_ORDER();
    SET_RELEASED(thread->busy, false);
}

/* Leaves the thread busy, unless it returns NULL. A pause in recording ends all repeats, so the phase needs no
 * check. */
ALWAYS_INLINE struct echo *echo_find(struct thread *thread, enum function_id function, enum layer layer,
                                     const void *caller, const void *frame)
{
    if (UNLIKELY(thread == NULL || RELAXED(thread->busy) || thread->depth > 0))
        return NULL;
    SET_RELAXED(thread->busy, true);
    IN_ORDER();
    struct echo *echo = echo_of(thread, caller, (uintptr_t)frame);
    /* The count of changes is checked first: if it is unchanged, the repeat's stack is still in the cache. */
    if (UNLIKELY(echo->caller != caller || echo->frame != (uintptr_t)frame || echo->changes != echo_changes(layer) ||
                 !echo_has_stack(echo)))
        echo = thread->has_sibling_echoes ? echo_find_sibling(thread, caller, (uintptr_t)frame) : NULL;
    if (LIKELY(echo != NULL && echo->function == function && (layer_is_libc(layer) || echo_is_in_order(echo))))
        return echo;
    echo_miss(thread);
    return NULL;
}

ALWAYS_INLINE void echo_start(struct thread *thread, struct echo *echo)
{
    call_announce(thread->stream.state, 0, active_call_of(&echo->token->key));
    thread->echoing = echo;
    thread->depth = 1;
    if (LIKELY(echo->is_timed))
        thread->calls[0].start = clock_fast_ticks();
    IN_ORDER();
    SET_RELEASED(thread->busy, false);
}

/* Returns false if the repeat has become invalid during the real call. */
ALWAYS_INLINE bool echo_stop(struct thread *thread, const struct echo *echo, enum layer layer, uint64_t *end)
{
    *end = LIKELY(echo->is_timed) ? clock_fast_ticks() : 0;
    SET_RELAXED(thread->busy, true);
    IN_ORDER();
    /* An MPI call gets its edges before it runs, and any other call afterwards. */
    return LIKELY(thread->echoing == echo && echo->changes == echo_changes(layer) &&
                  (!layer_is_libc(layer) || echo_is_in_order(echo)));
}

/* Does what order_after() would do, given that no other stream has done anything that calls for an edge. */
ALWAYS_INLINE void echo_leave_mark(const struct echo *echo, struct stream_order *order, enum activity activity)
{
    struct board *shared = RELAXED(board);
    struct dealings *own = &shared->conflicts.entries[echo->dealings - 1];
    uint64_t mark = mark_of(order->stream_id, order->calls);
    SET_RELEASED(own->last[LAST_USE], mark);
    if (activity == ACTIVITY_WRITE) {
        dealings_widen(own, *echo->end - echo->bytes, *echo->end);
        SET_RELEASED(own->last[LAST_WRITE], mark);
    }
    order->end_clock = RELAXED(shared->epoch);
}

void echo_time_anew(struct thread *thread, struct echo *echo, uint64_t end);
/* Subtracts the time since the call's end from the next gap. It is for calls that took more than the usual work. */
void echo_discount(struct stream_state *state, uint64_t end);

ALWAYS_INLINE void echo_commit(struct thread *thread, struct echo *echo, enum activity activity, uint64_t end)
{
    struct stream_state *state = thread->stream.state;
    echo->token->repeats++;
    IN_ORDER();
    bool is_predicted = fold_continue(&state->fold, echo->symbol);
    if (UNLIKELY(!is_predicted))
        stream_push_unpredicted(&thread->stream, echo->symbol);
    SET_RELEASED(thread->actor.settled, ++state->order.calls);
    if (UNLIKELY(echo->dealings != 0))
        echo_leave_mark(echo, &state->order, activity);
    if (LIKELY(echo->is_timed) &&
        UNLIKELY(!stream_time_as_usual(state, &echo->usual, echo->token, echo->symbol, activity, thread->calls[0].start,
                                       end, (uint64_t)echo->bytes)))
        echo_time_anew(thread, echo, end);
    else if (UNLIKELY(!is_predicted) && echo->is_timed)
        echo_discount(state, end);
    state->under_way[0] = 0;
    thread->echoing = NULL;
    thread->depth = 0;
    IN_ORDER();
    SET_RELEASED(thread->busy, false);
}

/* Returns the call in the state that the steps of call.h would have left it in. */
struct call *echo_give_up(struct thread *thread, const struct echo *echo);

/* Call this after call_commit(). It returns whether the token has waited long enough to try the repeat path again. */
ALWAYS_INLINE bool echo_is_due(const struct call *call)
{
    return --call->token->echo.wait < 0;
}

/* Returns NULL if the call cannot be repeated. Otherwise the stub must fill in the words. */
struct echo *echo_begin(struct call *call);
