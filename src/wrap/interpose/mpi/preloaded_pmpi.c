/* The PMPI_ names of the preloadable library. They record the calls that Fortran's bindings, or a tool that was
 * preloaded first, make for the program. All other calls are passed on unrecorded. */
#include "wrap/core/thread.h"
#include "wrap/interpose/mpi/caller_check.h"
#include "wrap/interpose/mpi/fortran_attributes.h"

/* Inside a traced MPI call, a call has passed an entry point already, and is coming back by way of another tool. */
static bool is_beneath_mpi(void)
{
    const struct thread *thread = this_thread;
    if (thread != NULL && thread->echoing != NULL)
        return thread->busy || layer_is_mpi(thread->echoing->layer);
    return thread != NULL &&
           (thread->busy || (thread->depth > 0 && layer_is_mpi(thread->calls[thread->depth - 1].layer)));
}

static int enter(enum door door, const void *caller, const word *words)
{
    static void *_Atomic next[DOORS];
    enum caller kind = doors_open() ? caller_of(door, caller) : CALLER_OTHER;
    if (kind == CALLER_BINDING || (kind == CALLER_TOOL && !is_beneath_mpi()))
        return door_enter(door, caller, words);
    return door_pass(&next[door], DOOR_ENTRIES[door].name, door, words);
}

#define DOOR(name, count)                                                                             \
    __attribute__((visibility("default"))) int profiled_##name(PARAMETERS(count)) __asm__("P" #name); \
    int profiled_##name(PARAMETERS(count))                                                            \
    {                                                                                                 \
        return enter(DOOR_##name, __builtin_return_address(0), (const word[]){ARGUMENTS(count) 0});   \
    }
#include "mpi_doors.def"

#define AS_PUBLIC_DOOR(name, count) __attribute__((visibility("default"))) ATTRIBUTE_DOOR(MPII_##name, name, count)
ATTRIBUTE_CALLS(AS_PUBLIC_DOOR)
