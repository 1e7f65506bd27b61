/* What relinked.c and preloaded.c share in connecting a set of stubs to the program's MPI. */
#include "base/arena.h"
#include "wrap/core/tracer.h"
#include "wrap/interpose/mpi/stub_set.h"

#include <string.h>

/* An MPI 5 library answers with the version -1 unless it has the standard ABI. It may be asked before MPI_Init. */
enum mpi_family family_of_library(struct symbol_table mpi)
{
    int (*get_version)(int *, int *) = symbols_find(mpi, "PMPI_Abi_get_version").address, major = 0, minor = 0;
    if (get_version != NULL && get_version(&major, &minor) == 0 && major > 0)
        return FAMILY_ABI;
    if (symbols_find(mpi, "ompi_mpi_comm_world").address != NULL)
        return FAMILY_OPENMPI;
    return symbols_find(mpi, "MPIR_Dup_fn").address != NULL ? FAMILY_MPICH : FAMILY_OTHER;
}

/* The tracer makes these four calls only on the program's behalf, so other tools must see them too. */
static void *chain_life_cycle(const char *name, void *present, void *unused)
{
    (void)unused;
    static const char *const LIFE_CYCLE[] = {"PMPI_Init", "PMPI_Init_thread", "PMPI_Finalize", "PMPI_Abort"};
    for (size_t i = 0; i < COUNT_OF(LIFE_CYCLE); i++) {
        void *next = strcmp(name, LIFE_CYCLE[i]) == 0 ? symbols_after(name + 1, NULL).address : NULL;
        if (next != NULL)
            return next;
    }
    return present;
}

void stubs_install(const struct stub_set *set)
{
    for (enum entry_point point = 0; point < ENTRY_POINTS; point++) {
        entry_points_stub[point] = set->stub(point);
        /* A preloaded tool can reach only a shared MPI. */
        void *next = tracer.mpi_is_shared ? symbols_after(entry_point_name(point), NULL).address : NULL;
        if (next != NULL)
            entry_points_next[point] = next;
    }
    if (tracer.mpi_is_shared)
        set->bind(chain_life_cycle, NULL);
}
