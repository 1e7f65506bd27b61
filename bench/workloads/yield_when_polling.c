/* Preload this to run more MPI ranks than cores. Debian's MPICH (ch4:ucx) spins while it waits, so a waiting rank
 * burns its whole time slice; this gives the core away whenever a poll finds nothing.
 * Use: mpiexec -n 64 env LD_PRELOAD=$PWD/build/yield.so ... */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    /* Python opens its MPI out of the global scope. */
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_worker_progress");
    unsigned events = progress(worker);
    if (events == 0)
        sched_yield();
    return events;
}
