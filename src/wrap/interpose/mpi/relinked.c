/* Finds MPI in a relinked program, where the linker has done the work. */
#include "wrap/interpose/mpi/relinked.h"

#include "format/mpi_hidden_symbols.h"
#include "wrap/core/tracer.h"
#include "wrap/interpose/elf_symbols.h"
#include "wrap/interpose/mpi/real_functions.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* The linker prefers the program's own definition of a name to the door. */
static void warn_of_own_wrappers(void)
{
    void *chosen[DOORS];
#define DOOR(name, count) chosen[DOOR_##name] = name;
#include "mpi_doors.def"
#undef DOOR
    for (enum door door = 0; door < DOORS; door++) {
        if (chosen[door] != door_address(door)) {
            doors_warn(door_name(door), "is defined by the program, and functions like it are not recorded; "
                                        "use `rondo run` instead of relinking");
            return;
        }
    }
}

enum binding way_bind(void)
{
#define DOOR(name, count) doors_next[DOOR_##name] = P##name;
#include "mpi_doors.def"
#define REAL(name) real_##name = (void *)&(name);
#include "mpi_real.def"
    /* A preloaded tool can reach only a shared MPI. */
    tracer.mpi_is_shared = symbols_after(MPI_MARK, NULL).address != NULL;
    if (tracer.mpi_is_shared)
        real_chain_tools();
    linked_redirect_fortran();
    warn_of_own_wrappers();
    return MPI_IS_BOUND;
}
