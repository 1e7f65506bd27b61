/* Finds MPI in a process that the tracer was preloaded into. The process may have no MPI, load one later, or have an
 * MPI with another binary interface. */
#include "wrap/core/tracer.h"
#include "wrap/interpose/loaded_modules.h"
#include "wrap/interpose/mpi/real_functions.h"
#include "wrap/interpose/tracer_detection.h"

#include <dlfcn.h>
#include <string.h>

/* A name that is exported by exactly those MPIs that have the binary interface that Rondo was built for. */
#if defined MPICH
#define ABI_MARK "MPIR_Dup_fn"
#elif defined OPEN_MPI
#define ABI_MARK "ompi_mpi_comm_world"
#else
#define ABI_MARK MPI_MARK
#endif

static int missing_function(void)
{
    return MPI_ERR_OTHER;
}

/* A variable may have been copied into the program, and MPI-IO may be a library of its own. */
static void *find_real(struct symbol_table mpi, const char *name)
{
    bool is_function = strncmp(name, "PMPI", strlen("PMPI")) == 0;
    void *address = is_function ? symbols_find(mpi, name).address : symbols_before(name, NULL).address;
    address = address != NULL ? address : symbols_after(name, NULL).address;
    return address != NULL ? address : (void *)missing_function;
}

static bool is_as_built(struct symbol_table mpi)
{
    int (*get_version)(int *, int *) = symbols_find(mpi, "PMPI_Get_version").address, version = 0, subversion = 0;
    return symbols_find(mpi, ABI_MARK).address != NULL && get_version != NULL &&
           get_version(&version, &subversion) == 0 && version >= MPI_VERSION;
}

enum binding bind_mpi(void)
{
    loaded_module module;
    if (symbols_after(MPI_MARK, &module).address == NULL)
        return MPI_IS_ABSENT;
    /* The pointers must outlast the program's dlclose. */
    (void)dlopen(module.dlpi_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    struct symbol_table mpi = symbols_of(&module);
    if (tracer_is_duplicate()) {
        if (symbols_before("MPI_Finalize", NULL).address == NULL)
            entry_points_warn(module.dlpi_name,
                              "is used by a program that rondo-cc linked; MPI calls are not recorded");
        return MPI_IS_DECLINED;
    }
    if (!is_as_built(mpi)) {
        entry_points_warn(module.dlpi_name,
                          "is not the kind of MPI that Rondo was built with; MPI calls are not recorded");
        return MPI_IS_DECLINED;
    }
    for (enum entry_point point = 0; point < ENTRY_POINTS; point++)
        entry_points_next[point] = missing_function;
#define REAL(name) real_##name = find_real(mpi, #name);
#include "mpi_real.def"
    real_chain_tools();
    tracer.mpi_is_shared = true;
    return MPI_IS_BOUND;
}
