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
    struct vector free; /* a heap */
    uint32_t next;
};

uint32_t slots_take(struct arena *arena, struct slots *slots);
/* This never allocates memory. */
void slots_return(const struct arena *arena, struct slots *slots, uint32_t slot);
