/* The repeat path: a fast way through a stub for a call that repeats the last one from the same call site.
 *
 * A `struct repeat` holds that last call's raw arguments and results, its *words*. If they come again, and no handle or
 * file descriptor has changed, the same values would be stored. So the stub looks up and encodes nothing, and only adds
 * one to a count (see compress/stream_recorder.h). A stub whose parameters all declare their words runs:
 *
 *     repeat_find, compare the words, repeat_start    or else the steps of call.h
 *     the real call
 *     repeat_stop, compare the words, repeat_commit   or repeat_fall_back, and then call.h from call_stop on
 *
 * The steps of call.h end with repeat_is_due and repeat_begin, which set up the repeat for the next call. */
#pragma once

#include "wrap/core/known_calls.h"
#include "wrap/process/shared_state.h"

/* The columns of a pread or pwrite are its amount, its shortfall and the two columns of its offset. */
enum { AMOUNT_TO_OFFSET = 3 };

/* These compare and store a word in its own type, so that no conversion is needed. */
#define REPEAT_HAS(repeat, index, word)                                  \
    __extension__({                                                      \
        __typeof__(1 ? (word) : (word)) held_;                           \
        __builtin_memcpy(&held_, &(repeat)->words[index], sizeof held_); \
        LIKELY(held_ == (word));                                         \
    })
#define REPEAT_KEEP(repeat, index, word)                                 \
    do {                                                                 \
        _Static_assert((index) < REPEAT_WORDS, "a repeat has room");     \
        __typeof__(1 ? (word) : (word)) held_ = (word);                  \
        __builtin_memcpy(&(repeat)->words[index], &held_, sizeof held_); \
    } while (0)

ALWAYS_INLINE struct repeat *repeat_of(struct thread *thread, const void *caller, uintptr_t frame)
{
    _Static_assert(REPEAT_CACHE == 1 << 7, "the index has seven bits");
    return &thread->repeats[(uint32_t)((uintptr_t)caller + frame) * 0x9e3779b1U >> 25];
}

ALWAYS_INLINE uint64_t repeat_changes(enum layer layer)
{
    return atomic_load_explicit(layer_is_libc(layer) ? &tracer.file_changes : &tracer.handle_changes,
                                memory_order_relaxed);
}

ALWAYS_INLINE bool repeat_is_in_order(const struct repeat *repeat)
{
    return LIKELY(repeat->access_record == 0) || repeat->order_changes == shared_state->order_changes;
}

/* Several stacks may share a caller and a frame. Only the first gets the cache entry that repeat_find() tries first. */
static inline struct repeat *repeat_of_stack(struct thread *thread, const struct call_stack *stack)
{
    return repeat_of(thread, stack->is_sibling ? stack : stack->caller, stack->frame);
}

/* Returns whether the call has the repeat's stack. A slot without a place ends the list; only a runtime's stack fills
 * it. */
ALWAYS_INLINE bool repeat_has_stack(const struct repeat *repeat)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < REPEAT_SLOTS; i++) {
        if (repeat->outer[i].place == NULL)
            return true;
        if (UNLIKELY(*repeat->outer[i].place != repeat->outer[i].address))
            return false;
    }
    return stack_is_current(repeat->stack);
}

struct repeat *repeat_find_sibling(struct thread *thread, const void *caller, uintptr_t frame);

/* For a libc call. Leaves the thread busy unless it returns NULL. A pause ends all repeats, so the phase needs no
 * check. */
ALWAYS_INLINE struct repeat *repeat_find(struct thread *thread, enum function_id function, enum layer layer,
                                         const void *caller, const void *frame)
{
    if (UNLIKELY(thread == NULL || RELAXED(thread->busy) || thread->depth > 0))
        return NULL;
    SET_RELAXED(thread->busy, true);
    IN_ORDER();
    struct repeat *repeat = repeat_of(thread, caller, (uintptr_t)frame);
    /* The count of changes is checked first: if it is unchanged, the repeat's stack is still in the cache. */
    if (UNLIKELY(repeat->caller != caller || repeat->frame != (uintptr_t)frame ||
                 repeat->changes != repeat_changes(layer) || !repeat_has_stack(repeat)))
        repeat = thread->has_sibling_repeats ? repeat_find_sibling(thread, caller, (uintptr_t)frame) : NULL;
    if (LIKELY(repeat != NULL && repeat->function == function))
        return repeat;
    thread_end_work(thread);
    return NULL;
}

/* The same for an MPI call, whose stack known_find() has returned. The thread stays busy in either case. */
ALWAYS_INLINE struct repeat *repeat_of_known(const struct call_stack *stack)
{
    struct repeat *repeat = stack == NULL ? NULL : stack->token->repeat.held;
    return repeat != NULL && repeat->stack == stack && repeat->token == stack->token &&
                   repeat->changes == repeat_changes(LAYER_MPI) && repeat_is_in_order(repeat)
               ? repeat
               : NULL;
}

ALWAYS_INLINE void repeat_start(struct thread *thread, struct repeat *repeat)
{
    call_announce(thread->stream.state, 0, active_call_of(&repeat->token->key));
    thread->repeating = repeat;
    thread->depth = 1;
    if (LIKELY(repeat->is_timed))
        thread->calls[0].start = clock_fast_ticks();
    thread_end_work(thread);
}

/* Returns false if the repeat has become invalid during the real call. */
ALWAYS_INLINE bool repeat_stop(struct thread *thread, const struct repeat *repeat, enum layer layer, uint64_t *end)
{
    *end = LIKELY(repeat->is_timed) ? clock_fast_ticks() : 0;
    SET_RELAXED(thread->busy, true);
    IN_ORDER();
    /* An MPI call gets its edges before it runs, and any other call afterwards. */
    return LIKELY(thread->repeating == repeat && repeat->changes == repeat_changes(layer) &&
                  (!layer_is_libc(layer) || repeat_is_in_order(repeat)));
}

/* Does what order_after() would do, given that no other stream has done anything that calls for an edge. */
ALWAYS_INLINE void repeat_publish_mark(const struct repeat *repeat, struct stream_order *order, enum activity activity)
{
    struct shared_state *shared = RELAXED(shared_state);
    struct access_record *own = &shared->conflicts.entries[repeat->access_record - 1];
    uint64_t mark = mark_of(order->stream_id, order->calls);
    SET_RELEASED(own->last[LAST_USE], mark);
    if (activity == ACTIVITY_WRITE) {
        access_record_widen(own, *repeat->end - repeat->bytes, *repeat->end);
        SET_RELEASED(own->last[LAST_WRITE], mark);
    }
    order->end_clock = RELAXED(shared->logical_clock);
}

void repeat_record_time(struct thread *thread, struct repeat *repeat, uint64_t end);
/* Subtracts the time since the call's end from the next gap. It is for calls that took more than the usual work. */
void repeat_discount(struct stream_state *state, uint64_t end);

ALWAYS_INLINE void repeat_commit(struct thread *thread, struct repeat *repeat, enum activity activity, uint64_t end)
{
    struct stream_state *state = thread->stream.state;
    repeat->token->repeats++;
    IN_ORDER();
    bool is_predicted = fold_continue(&state->fold, repeat->symbol);
    if (UNLIKELY(!is_predicted))
        stream_push_unpredicted(&thread->stream, repeat->symbol);
    SET_RELEASED(thread->order.finished, ++state->order.calls);
    if (UNLIKELY(repeat->access_record != 0))
        repeat_publish_mark(repeat, &state->order, activity);
    if (LIKELY(repeat->is_timed) &&
        UNLIKELY(!stream_time_as_usual(state, &repeat->usual, repeat->token, repeat->symbol, activity,
                                       thread->calls[0].start, end, (uint64_t)repeat->bytes)))
        repeat_record_time(thread, repeat, end);
    else if (UNLIKELY(!is_predicted) && repeat->is_timed)
        repeat_discount(state, end);
    state->active_calls[0] = 0;
    thread->repeating = NULL;
    thread->depth = 0;
    thread_end_work(thread);
}

/* Returns the call in the state that the steps of call.h would have left it in. */
struct call *repeat_fall_back(struct thread *thread, const struct repeat *repeat);

/* Call this after call_commit(). It returns whether the token has waited long enough to try the repeat path again. */
ALWAYS_INLINE bool repeat_is_due(const struct call *call)
{
    return --call->token->repeat.wait < 0;
}

/* Returns NULL if the call cannot be repeated. Otherwise the stub must fill in the words. */
struct repeat *repeat_begin(struct call *call);
