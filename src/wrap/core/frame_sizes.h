/* Walks a stack without the unwinder, through functions that it has been through before.
 *
 * An application reaches thousands of stacks through a few hundred functions, and the unwinder takes microseconds for
 * each. Most functions have a frame of one size at a given call, so the next return address is found by adding that.
 * Frames that use the frame pointer may vary in size, and are left to the unwinder. On aarch64, where nearly all do,
 * the walk follows the frame pointers instead (arch/stack_frames.h). */
#pragma once

#include "base/hash_table.h"
#include "wrap/core/code_origin.h"
#include "wrap/core/unwinding.h"

/* What is known of a return address. */
struct known_frame {
    uint32_t size;  /* or 0 */
    uint32_t entry; /* if it has called a stub: from the stub's frame to the bottom of its own */
    enum owner owner;
    bool has_record;
    ref module; /* in the thread's stream, or 0 until it is needed */
    uint64_t offset;
};

/* A zeroed one is empty. */
struct frame_sizes {
    struct table frames; /* by return address */
    uintptr_t top;       /* the highest frame that the unwinder has found; nothing above it is read */
};

/* Returns NULL if the address has not been learned. */
static inline struct known_frame *frame_at(const struct arena *arena, const struct frame_sizes *sizes,
                                           const void *address)
{
    return (struct known_frame *)table_get(arena, &sizes->frames, (uintptr_t)address);
}

/* Returns whether a frame, which is not the last of its list, may vary in size. */
bool frame_uses_pointer(const struct unwound_frame *frame);
/* Learns from the result of unwind_from(). It does nothing if memory has run out. */
void frames_learn(struct arena *arena, struct frame_sizes *sizes, uintptr_t frame, const struct unwound_frame *frames,
                  size_t count);
/* Does the work of unwind_from(), but stops at the C library. Returns 0 if it meets a frame of unknown size. */
size_t frames_recall(const struct arena *arena, const struct frame_sizes *sizes, const void *caller, uintptr_t frame,
                     struct unwound_frame *frames, size_t most);
