#include "wrap/core/unwinding.h"

#include "base/hash_table.h"
#include "wrap/arch/stack_frames.h"
#include "wrap/core/private_stack.h"

#include <sys/auxv.h>

enum { MOST_SKIPPED = 128, KNOWN_ANSWERS = 1024 };

struct walk {
    const void *caller;
    uintptr_t frame;
    struct unwound_frame *frames;
    size_t most, count, skipped;
    bool has_met_handler;
};

static atomic_bool has_frame_tables;

static uintptr_t find_bottom(const struct walk *walk, struct _Unwind_Context *context, const void *address,
                             uintptr_t stack_pointer)
{
    const void *const *place = likely_return_address_place(context);
    uintptr_t lowest = walk->count == 0 ? walk->frame : walk->frames[walk->count - 1].bottom;
    bool is_in_frame = place != NULL && (uintptr_t)place >= lowest && (uintptr_t)place < stack_pointer &&
                       stack_pointer - lowest <= MOST_STACK_BYTES;
    return is_in_frame && unsigned_return_address(*place) == address ? (uintptr_t)(place + 1) : stack_pointer;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    int was_interrupted = 0;
    const void *address = (const void *)_Unwind_GetIPInfo(context, &was_interrupted);
    uintptr_t stack_pointer = _Unwind_GetCFA(context);
    walk->has_met_handler = was_interrupted;
    if (was_interrupted)
        return _URC_END_OF_STACK;
    if (walk->count == 0 && (address != walk->caller || stack_pointer < walk->frame))
        return ++walk->skipped < MOST_SKIPPED ? _URC_NO_REASON : _URC_END_OF_STACK;
    walk->frames[walk->count] =
        (struct unwound_frame){address, find_bottom(walk, context, address, stack_pointer),
                               FRAME_POINTER_REGISTER < 0 ? 0 : _Unwind_GetGR(context, FRAME_POINTER_REGISTER)};
    return ++walk->count < walk->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void walk_stack(void *walk)
{
    if (has_frame_tables || getauxval(AT_BASE) != 0)
        _Unwind_Backtrace(take_frame, walk);
}

/* A static program registers its frames in its first plain constructor and withdraws them in its last destructor. The
 * unwinder aborts outside that time, and allocates when it is first used. */
__attribute__((constructor)) static void load_unwinder(void)
{
    if (getauxval(AT_BASE) == 0)
        _Unwind_Backtrace(take_frame, &(struct walk){.frames = &(struct unwound_frame){0}, .most = 1});
    has_frame_tables = true;
}

__attribute__((destructor)) static void unload_unwinder(void)
{
    has_frame_tables = false;
}

size_t unwind_from(const void *caller, uintptr_t frame, struct unwound_frame *frames, size_t most)
{
    struct walk walk = {caller, frame, frames, most, 0, 0, false};
    private_stack_run(walk_stack, &walk);
    return walk.count;
}

bool unwind_finds_handler(const void *caller, uintptr_t frame, const void *outer)
{
    static _Atomic uint64_t known[KNOWN_ANSWERS];
    uint64_t key = hash_pair(hash_pair((uintptr_t)caller, frame), (uintptr_t)outer) << 1;
    _Atomic uint64_t *entry = &known[(key >> 32) % KNOWN_ANSWERS];
    uint64_t answer = atomic_load_explicit(entry, memory_order_relaxed);
    if ((answer & ~(uint64_t)1) == key)
        return answer & 1;
    struct walk walk = {outer, 0, &(struct unwound_frame){0}, 1, 0, 0, false};
    private_stack_run(walk_stack, &walk);
    atomic_store_explicit(entry, key | walk.has_met_handler, memory_order_relaxed);
    return walk.has_met_handler;
}
