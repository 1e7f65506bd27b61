/* Reaches MPI_Barrier through thousands of stacks, whose frames are small, large, over-aligned or of changing size. For
 * each call it prints the offsets of the five frames above the caller, as backtrace() finds them. */
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>
#include <stdio.h>

enum { DEPTH = 6, FRAMES = 6, CALLS = 20000, KINDS = 5 };

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define FRAME __attribute__((noinline)) static void

static void descend(unsigned long path, int depth);

FRAME call_mpi(void)
{
    void *frames[FRAMES];
    backtrace(frames, FRAMES);
    for (int i = 1; i < FRAMES; i++) {
        Dl_info module;
        dladdr(frames[i], &module);
        printf(i + 1 < FRAMES ? "%td " : "%td\n", (char *)frames[i] - (char *)module.dli_fbase);
    }
    MPI_Barrier(MPI_COMM_SELF);
    KEEP(frames);
}

FRAME small(unsigned long path, int depth)
{
    descend(path, depth);
    KEEP(path);
}

FRAME also_small(unsigned long path, int depth)
{
    descend(path, depth);
    KEEP(depth);
}

FRAME large(unsigned long path, int depth)
{
    char room[200];
    KEEP(room);
    descend(path, depth);
    KEEP(room);
}

FRAME aligned(unsigned long path, int depth)
{
    _Alignas(128) char room[16];
    KEEP(room);
    descend(path, depth);
    KEEP(room);
}

/* Its memory still holds the return addresses of earlier calls. */
FRAME changing(unsigned long path, int depth)
{
    char *room = alloca(16 + 16 * (path >> 20 & 7));
    KEEP(room);
    descend(path, depth);
    KEEP(room);
}

__attribute__((always_inline)) static inline void descend(unsigned long path, int depth)
{
    static void (*const KINDS_OF_FRAME[KINDS])(unsigned long, int) = {small, also_small, large, aligned, changing};
    if (depth == 0)
        call_mpi();
    else
        KINDS_OF_FRAME[path % KINDS](path / KINDS, depth - 1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    unsigned long state = 1;
    for (int call = 0; call < CALLS; call++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        descend(state >> 16, DEPTH);
    }
    return MPI_Finalize();
}
