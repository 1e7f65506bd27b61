#include "wrap/core/shared_tables.h"

#include "wrap/core/thread.h"
#include "wrap/process/shared_state.h"

#include <sched.h>

void shared_wait(struct shared *shared)
{
    while (atomic_flag_test_and_set_explicit(&shared->lock, memory_order_acquire))
        sched_yield();
}

bool shared_has_room(struct shared *shared)
{
    enum { LARGEST_OBJECTS = 48 << 10 };
    if ((shared->arena.base != NULL || arena_open(&shared->arena, false)) &&
        arena_ensure(&shared->arena, 2 * shared->arena.used + LARGEST_OBJECTS))
        return true;
    /* Later calls will name an unknown file or handle, so the trace must not pass for a complete one. */
    thread_lose_call(this_thread);
    shared_state->faults.lacks_memory = true;
    return false;
}

void slots_reserve(struct arena *arena, struct slots *slots, uint32_t slot)
{
    if (slot / 64 < slots->words)
        return;
    uint32_t words = slot / 64 * 2 + 1;
    uint64_t *returned = ARENA_NEW(arena, uint64_t, words);
    for (uint32_t i = 0; i < slots->words; i++)
        returned[i] = slots->returned[i];
    slots->returned = returned;
    slots->words = words;
}

uint32_t slots_take(struct arena *arena, struct slots *slots)
{
    if (slots->free > 0)
        return slots_reuse(slots);
    slots_reserve(arena, slots, slots->next);
    return slots->next++;
}
