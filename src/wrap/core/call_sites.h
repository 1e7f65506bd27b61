/* Where a call comes from: its short stack, as modules and offsets.
 *
 * Unwinding takes microseconds, so it is done once for each stack. It shows where the outer return addresses lie, and
 * a later call has the same stack if it comes from the same caller at the same depth and those words are the same. */
#pragma once

#include "compress/stream_recorder.h"
#include "wrap/core/code_origin.h"

enum { ORIGIN_CACHE = 256, RECENT_STACKS = 512 };

struct call_stack {
    const void *caller;
    uintptr_t frame;
    uint32_t count;
    uint8_t user_frame; /* 1 + the first of `outer` that is the user's, if the caller is a runtime's; else 0 */
    bool is_sibling;    /* an earlier stack has the same caller and frame */
    ref site;           /* 0 until it is needed */
    struct return_slot {
        const void *const *place;
        const void *address;
    } outer[];
};

struct site_cache {
    struct known_caller origins[ORIGIN_CACHE];
    struct call_stack *recent[RECENT_STACKS];
    struct arena arena;
    struct table branches; /* by the hash of a stack's inner part: the place to look at next, or the stack */
};

static inline const struct known_caller *site_know(struct site_cache *cache, const void *caller)
{
    struct known_caller *known = &cache->origins[(uintptr_t)caller * 0x9e3779b97f4a7c15U >> 56];
    _Static_assert(ORIGIN_CACHE == 1 << 8, "the index has eight bits");
    if (UNLIKELY(known->caller != caller))
        *known = origin_identify(caller);
    return known;
}

/* For a call with the stack's caller and frame. Each address that matches shows that the next place is one too. */
ALWAYS_INLINE bool stack_is_current(const struct call_stack *stack)
{
    for (uint32_t i = 0; i < stack->count; i++)
        if (UNLIKELY(*stack->outer[i].place != stack->outer[i].address))
            return false;
    return true;
}

struct call_stack *stack_search(struct site_cache *cache, const void *caller, uintptr_t frame, bool may_unwind);

ALWAYS_INLINE struct call_stack **recent_stack(struct site_cache *cache, const void *caller, uintptr_t frame)
{
    _Static_assert(RECENT_STACKS == 1 << 9, "the index has nine bits");
    return &cache->recent[(uint32_t)((uintptr_t)caller + frame) * 0x9e3779b1U >> 23];
}

/* The stack of a call that is under way. NULL if it is new and may not be unwound, or without memory. Unwinding may
 * forget all others. */
ALWAYS_INLINE struct call_stack *stack_find(struct site_cache *cache, const void *caller, uintptr_t frame,
                                            bool may_unwind)
{
    struct call_stack *stack = *recent_stack(cache, caller, frame);
    return LIKELY(stack != NULL && stack->caller == caller && stack->frame == frame && stack_is_current(stack))
               ? stack
               : stack_search(cache, caller, frame, may_unwind);
}

/* The address in the user's code that a call stands for. A runtime makes all its calls from a few addresses, which
 * would give every WRITE statement of a Fortran routine one site. */
static inline const void *stack_user_caller(const struct call_stack *stack)
{
    return stack->user_frame == 0 ? stack->caller : stack->outer[stack->user_frame - 1].address;
}

static inline const void *site_caller(struct site_cache *cache, const struct known_caller *known, uintptr_t frame)
{
    const void *caller = known->caller;
    const struct call_stack *stack =
        UNLIKELY(known->owner == OWNER_RUNTIME) ? stack_find(cache, caller, frame, true) : NULL;
    return stack == NULL ? caller : stack_user_caller(stack);
}

/* These are zero if the stream is full. */
ref site_of_stack(struct stream *stream, const struct call_stack *stack);
ref site_of_caller(struct stream *stream, const void *caller);
/* For a thread that begins a new stream. */
void site_forget_stacks(struct site_cache *cache);
