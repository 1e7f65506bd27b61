/* Walks the calling thread's stack, with the compiler's unwinder: backtrace() would load a library into the program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_STACK_BYTES = 1 << 30 };

struct unwound_frame {
    const void *address; /* where the function that it called returns to */
    uintptr_t bottom;    /* just above the word that holds `address`, if that is known, or else its stack pointer */
    uintptr_t frame_pointer;
};

/* Fills in the frames from the one that holds `caller` outwards, stopping at a signal handler. `frame` is the address
 * of the stub's own frame. Returns the number of frames, which may be 0. */
size_t unwind_from(const void *caller, uintptr_t frame, struct unwound_frame *frames, size_t most);
/* Returns whether a signal handler lies between the caller and `outer`, which may be NULL. Answers are cached. */
bool unwind_finds_handler(const void *caller, uintptr_t frame, const void *outer);
