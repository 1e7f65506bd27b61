#include "wrap/posix/file_position_lock.h"

#include "base/raw_syscalls.h"
#include "wrap/process/shared_state.h"

/* The holder may have been stopped, killed or cancelled in its call, so the wait has a limit. */
void position_lock_acquire(struct call *call)
{
    enum { YIELDS = 200, PAUSES = 5000, PAUSE_MICROSECONDS = 50 };
    struct open_file *file = call->file;
    bool is_inherited = file->is_adopted || file->forks != descriptors.forks;
    if (!is_inherited && !tracer.has_threads)
        return;
    /* A signal handler must not wait for the call that it has interrupted. */
    const struct thread *interrupted = call->thread->interrupted;
    if (interrupted != NULL && interrupted->depth > 0 && interrupted->calls[interrupted->depth - 1].file == file)
        return;
    int error = errno;
    atomic_bool *position_lock =
        is_inherited ? &shared_state->position_locks[(file->key >> 32) % SHARED_BUCKETS] : &file->position_lock;
    for (int attempt = 0; atomic_exchange(position_lock, true) && attempt < YIELDS + PAUSES && tracer_is_recording();
         attempt++) {
        if (attempt < YIELDS)
            syscall(SYS_sched_yield);
        else
            raw_usleep(PAUSE_MICROSECONDS);
    }
    call->position_lock = position_lock;
    errno = error;
}
