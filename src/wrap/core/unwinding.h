/* Walks the calling thread's stack, with the compiler's unwinder: backtrace() would load a library into the program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct unwound_frame {
    const void *address; /* that its callee returns to */
    uintptr_t bottom;    /* its stack pointer when it made the call */
};

/* Fills in the frames from the one that `caller` lies in outwards, up to a signal handler's. `frame` is the address of
 * the stub's that it called. Returns their number, which may be 0. */
size_t unwind_from(const void *caller, uintptr_t frame, struct unwound_frame *frames, size_t most);
/* Whether a signal handler lies between this caller and the frame of `outer`, which may be NULL. Quick the second time.
 */
bool unwind_finds_handler(const void *caller, uintptr_t frame, const void *outer);
