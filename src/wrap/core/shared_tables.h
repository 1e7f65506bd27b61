/* Building blocks of the tables that threads share: an arena behind a spin lock, and an allocator of slots, the small
 * numbers that stand for handles in a trace. Only a busy thread takes the lock, so a signal handler never waits for
 * it. */
#pragma once

#include "base/arena.h"

/* A zeroed one is ready for use. */
struct shared {
    struct arena arena;
    atomic_flag lock;
};

void shared_wait(struct shared *shared);

static inline void shared_lock(struct shared *shared)
{
    if (atomic_flag_test_and_set_explicit(&shared->lock, memory_order_acquire))
        shared_wait(shared);
}

static inline void shared_unlock(struct shared *shared)
{
    atomic_flag_clear_explicit(&shared->lock, memory_order_release);
}

/* Reserves room for every table to grow once, so that the next change cannot fail half done. The lock must be held. */
bool shared_has_room(struct shared *shared);

/* Hands out the lowest free number, so that a loop gets the same ones in each iteration and on each rank. */
struct slots {
    uint64_t *returned; /* a bit for each free number */
    uint32_t words, next, free;
    uint32_t first_word; /* no earlier word of `returned` has a bit set */
};

/* Takes a number that was returned. There must be one. */
ALWAYS_INLINE uint32_t slots_reuse(struct slots *slots)
{
    while (UNLIKELY(slots->returned[slots->first_word] == 0))
        slots->first_word++;
    uint64_t *word = &slots->returned[slots->first_word];
    uint32_t slot = slots->first_word * 64 + (uint32_t)__builtin_ctzll(*word);
    *word &= *word - 1;
    slots->free--;
    return slot;
}

uint32_t slots_take(struct arena *arena, struct slots *slots);
/* Makes room for returning a number that did not come from slots_take(). */
void slots_reserve(struct arena *arena, struct slots *slots, uint32_t slot);

ALWAYS_INLINE void slots_return(struct slots *slots, uint32_t slot)
{
    slots->returned[slot / 64] |= (uint64_t)1 << slot % 64;
    slots->first_word = slots->free++ == 0 || slot / 64 < slots->first_word ? slot / 64 : slots->first_word;
}
