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

uint32_t slots_take(struct arena *arena, struct slots *slots)
{
    if (slots->free.count == 0) {
        vector_reserve(arena, &slots->free, (size_t)slots->next + 1, sizeof(uint32_t));
        return slots->next++;
    }
    uint32_t *heap = VECTOR_ITEMS(arena, &slots->free, uint32_t), lowest = heap[0];
    size_t count = --slots->free.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[count] <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return lowest;
}

void slots_return(const struct arena *arena, struct slots *slots, uint32_t slot)
{
    uint32_t *heap = VECTOR_ITEMS(arena, &slots->free, uint32_t);
    size_t at = slots->free.count++;
    for (; at > 0 && heap[(at - 1) / 2] > slot; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = slot;
}
