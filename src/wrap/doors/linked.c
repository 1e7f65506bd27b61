/* Finds MPI in a relinked program, where the linker has done the work. */
#include "wrap/doors/real.h"
#include "wrap/symbols.h"
#include "wrap/tracer.h"

bool way_bind(void)
{
#define DOOR(name, count) doors_next[DOOR_##name] = P##name;
#include "mpi_doors.def"
#define REAL(name) real_##name = (void *)&(name);
#include "mpi_real.def"
    /* A preloaded tool can reach only a shared MPI. */
    tracer.mpi_is_shared = symbols_after("PMPI_Init", NULL).address == (void *)PMPI_Init;
    if (tracer.mpi_is_shared)
        real_chain_tools();
    return true;
}

int way_pass(enum door door, const word *words)
{
    return door_call(doors_next[door], door, words);
}
