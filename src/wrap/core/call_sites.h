/* Finds a call's site: the innermost frames of its stack, as modules and offsets.
 *
 * Unwinding takes microseconds, so each stack is unwound only once. That shows where in memory its return addresses are
 * stored. A later call has the same stack if it has the same caller and frame address and those words are unchanged.
 * A frame that may vary in size could hold old return addresses, so its saved frame pointer is compared too. */
#pragma once

#include "compress/stream_recorder.h"
#include "wrap/arch/stack_frames.h"
#include "wrap/core/frame_sizes.h"

enum { ORIGIN_CACHE = 256, RECENT_BITS = 12 };

/* A shorter stack is padded with slots that always match, so that checking one needs no loop. */
enum { STACK_LEAST_SLOTS = STREAM_SITE_FRAMES - 1 };

struct call_stack {
    const void *caller;
    uintptr_t frame;
    struct token *token;        /* see known_calls.h */
    struct call_stack *sibling; /* the stack that was expected when this one came, or else this one */
    uint16_t function;          /* 1 + the token's function, or 0 */
    uint8_t count;
    uint8_t user_frame;      /* if the caller is a runtime, 1 + the index in `outer` of the user's frame; else 0 */
    bool is_sibling;         /* an earlier stack has the same caller and frame */
    ref site;                /* 0 until it is needed */
    uint64_t frame_pointers; /* a bit for each slot that holds a frame pointer in place of a return address */
    struct return_slot {
        const void *const *place;
        const void *address; /* as it lies there, with any signature */
    } outer[];
};

struct site_cache {
    struct known_caller origins[ORIGIN_CACHE];
    struct call_stack *previous; /* of the latest call, or NULL */
    struct frame_sizes sizes;
    struct arena arena;
    struct table branches; /* maps the hash of a stack's inner frames to the next word to read, or to the stack */
    ref recent[1 << RECENT_BITS];
};

static inline const struct known_caller *site_identify_caller(struct site_cache *cache, const void *caller)
{
    struct known_caller *known = &cache->origins[(uintptr_t)caller * 0x9e3779b97f4a7c15U >> 56];
    _Static_assert(ORIGIN_CACHE == 1 << 8, "the index has eight bits");
    if (UNLIKELY(known->caller != caller))
        *known = origin_identify(caller);
    return known;
}

/* The call must have the stack's caller and frame. Each address that matches proves that the next place is valid. */
ALWAYS_INLINE bool stack_is_current(const struct call_stack *stack)
{
    const struct return_slot *slot = stack->outer;
#pragma GCC unroll 8
    for (size_t i = 0; i < STACK_LEAST_SLOTS; i++, slot++)
        if (UNLIKELY(*slot->place != slot->address))
            return false;
    for (; UNLIKELY(slot < stack->outer + stack->count); slot++)
        if (*slot->place != slot->address)
            return false;
    return true;
}

struct call_stack *stack_search(struct site_cache *cache, const void *caller, uintptr_t frame, bool may_unwind);

/* Many stacks may share a caller and a frame. The previous call's stack mostly tells which of them comes. */
ALWAYS_INLINE ref *recent_stack(struct site_cache *cache, const void *caller, uintptr_t frame)
{
    uint32_t key = (uint32_t)((uintptr_t)caller + frame + (uintptr_t)cache->previous);
    return &cache->recent[key * 0x9e3779b1U >> (32 - RECENT_BITS)];
}

/* Returns the stack of the running call. Returns NULL if memory ran out, or if the stack is new and `may_unwind` is
 * false. Unwinding may empty the cache, which invalidates all other stacks. */
ALWAYS_INLINE struct call_stack *stack_find(struct site_cache *cache, const void *caller, uintptr_t frame,
                                            bool may_unwind)
{
    ref recent = *recent_stack(cache, caller, frame);
    struct call_stack *stack = arena_at(&cache->arena, recent);
    if (UNLIKELY(recent == 0 || stack->caller != caller || stack->frame != frame))
        return stack_search(cache, caller, frame, may_unwind);
    if (LIKELY(stack_is_current(stack)))
        return stack;
    return stack_is_current(stack->sibling) ? stack->sibling : stack_search(cache, caller, frame, may_unwind);
}

/* Returns the address in the user's code that led to the call. A language runtime makes all its calls from a few
 * addresses, which would give every WRITE statement of a Fortran routine the same site. */
static inline const void *stack_user_caller(const struct call_stack *stack)
{
    return stack->user_frame == 0 ? stack->caller
                                  : unsigned_return_address(stack->outer[stack->user_frame - 1].address);
}

static inline const void *site_caller(struct site_cache *cache, const struct known_caller *known, uintptr_t frame)
{
    const void *caller = known->caller;
    const struct call_stack *stack =
        UNLIKELY(known->owner == OWNER_RUNTIME) ? stack_find(cache, caller, frame, true) : NULL;
    return stack == NULL ? caller : stack_user_caller(stack);
}

/* These store a call site in the stream. They return 0 if the stream is full. */
ref site_of_stack(struct site_cache *cache, struct stream *stream, const struct call_stack *stack);
ref site_of_caller(struct site_cache *cache, struct stream *stream, const void *caller);
/* Empties the cache of stacks, as a thread must when it begins a new stream. */
void site_forget_stacks(struct site_cache *cache);
