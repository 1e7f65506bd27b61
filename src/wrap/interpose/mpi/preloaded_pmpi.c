/* The PMPI_ names of the preloadable library. They record the calls that Fortran's bindings, or a tool that was
 * preloaded first, make for the program. All other calls are passed on unrecorded. */
#include "wrap/core/thread.h"
#include "wrap/interpose/mpi/caller_check.h"

/* Inside a traced MPI call, a call has passed an entry point already, and is coming back by way of another tool. */
static bool is_inside_mpi_call(void)
{
    const struct thread *thread = this_thread;
    if (thread != NULL && thread->repeating != NULL)
        return thread->busy || layer_is_mpi(thread->repeating->layer);
    return thread != NULL &&
           (thread->busy || (thread->depth > 0 && layer_is_mpi(thread->calls[thread->depth - 1].layer)));
}

static int enter(enum entry_point point, const void *caller, const word *words)
{
    static void *_Atomic next[ENTRY_POINTS];
    enum caller kind = entry_points_open() ? caller_of(point, caller) : CALLER_OTHER;
    if (kind == CALLER_BINDING || (kind == CALLER_TOOL && !is_inside_mpi_call()))
        return entry_point_enter(point, caller, words);
    return entry_point_pass(&next[point], ENTRY_POINT_INFO[point].name, point, words);
}

#define ENTRY_POINT(name, count)                                                                           \
    __attribute__((visibility("default"))) int profiled_##name(PARAMETERS(count)) __asm__("P" #name);      \
    int profiled_##name(PARAMETERS(count))                                                                 \
    {                                                                                                      \
        return enter(ENTRY_POINT_##name, __builtin_return_address(0), (const word[]){ARGUMENTS(count) 0}); \
    }
#include "mpi_entry_points.def"
