/* Finds MPI in a process that the tracer was preloaded into. It may have none, load one later, or have another. */
#include "wrap/doors/real.h"
#include "wrap/presence.h"
#include "wrap/symbols.h"
#include "wrap/tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* A name that every MPI with this one's binary interface exports, and no other. */
#if defined MPICH
#define ABI_MARK "MPIR_Dup_fn"
#elif defined OPEN_MPI
#define ABI_MARK "ompi_mpi_comm_world"
#else
#define ABI_MARK "PMPI_Init"
#endif

static void *_Atomic passed_to[DOORS];
static bool has_declined;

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
    return address != NULL ? address : missing_function;
}

static bool is_as_built(struct symbol_table mpi)
{
    int (*get_version)(int *, int *) = symbols_find(mpi, "PMPI_Get_version").address, version = 0, subversion = 0;
    return symbols_find(mpi, ABI_MARK).address != NULL && get_version != NULL &&
           get_version(&version, &subversion) == 0 && version >= MPI_VERSION;
}

bool way_bind(void)
{
    struct dl_phdr_info module;
    /* Tools that define PMPI_ names have no use for this one. */
    if (has_declined || symbols_after("PMPI_Get_version", &module).address == NULL)
        return false;
    /* The pointers must outlast the program's dlclose. */
    (void)dlopen(module.dlpi_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    struct symbol_table mpi = symbols_of(&module);
    has_declined = presence_yields() || !is_as_built(mpi);
    if (has_declined) {
        tracer_start();
        if (tracer_is_recording())
            tracer_warn("%s is not the kind of MPI that Rondo was built with; MPI calls are not recorded",
                        module.dlpi_name);
        return false;
    }
    for (enum door door = 0; door < DOORS; door++)
        doors_next[door] = missing_function;
#define REAL(name) real_##name = find_real(mpi, #name);
#include "mpi_real.def"
    real_chain_tools();
    tracer.mpi_is_shared = true;
    return true;
}

/* A library that can do without MPI asks for these by a weak reference, which the tracer has now satisfied. */
static int answer_without_mpi(enum door door, const word *words)
{
    if (strcmp(door_name(door), "MPI_Initialized") != 0 && strcmp(door_name(door), "MPI_Finalized") != 0)
        return MPI_ERR_OTHER;
    *(int *)words[0] = false;
    return MPI_SUCCESS;
}

int way_pass(enum door door, const word *words)
{
    void *next = passed_to[door];
    if (next == NULL)
        next = symbols_after(door_name(door), NULL).address;
    if (next == NULL)
        return answer_without_mpi(door, words);
    passed_to[door] = next;
    return door_call(next, door, words);
}
