/* Finds MPI in a process that the tracer was preloaded into. The process may have no MPI, load one later, or have one
 * of a family that Rondo was not built for. */
#include "wrap/core/tracer.h"
#include "wrap/interpose/loaded_modules.h"
#include "wrap/interpose/mpi/stub_set.h"
#include "wrap/interpose/tracer_detection.h"

#include <dlfcn.h>
#include <string.h>

#define MPI_BUILD(symbol, ...) extern const struct stub_set symbol;
#include "mpis.def"
#undef MPI_BUILD

static int missing_function(void)
{
    return MISSING_FUNCTION_ERROR;
}

/* A variable may have been copied into the program, and MPI-IO may be a library of its own. */
static void *find_real(const char *name, void *present, void *library)
{
    (void)present;
    struct symbol_table mpi = *(struct symbol_table *)library;
    bool is_function = strncmp(name, "PMPI", strlen("PMPI")) == 0;
    void *address = is_function ? symbols_find(mpi, name).address : symbols_before(name, NULL).address;
    address = address != NULL ? address : symbols_after(name, NULL).address;
    return address != NULL ? address : (void *)missing_function;
}

/* Rates a set by the library's functions that it records, and then by how few others it expects. */
static long rate(const struct stub_set *set, struct symbol_table mpi)
{
    long rating = 0;
    for (enum entry_point point = 0; point < ENTRY_POINTS; point++)
        if (set->stub(point) != NULL)
            rating += symbols_find(mpi, ENTRY_POINT_INFO[point].name).address != NULL ? ENTRY_POINTS : -1;
    return rating;
}

static const struct stub_set *choose_stubs(struct symbol_table mpi)
{
#define MPI_BUILD(symbol, ...) &(symbol),
    static const struct stub_set *const SETS[] = {
#include "mpis.def"
    };
    enum mpi_family family = family_of_library(mpi);
    const struct stub_set *best = NULL;
    for (size_t i = 0; i < COUNT_OF(SETS); i++)
        if (SETS[i]->family == family && (best == NULL || rate(SETS[i], mpi) > rate(best, mpi)))
            best = SETS[i];
    return best;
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
    const struct stub_set *stubs = choose_stubs(mpi);
    if (stubs == NULL) {
        entry_points_warn(module.dlpi_name,
                          "is not the kind of MPI that Rondo was built for; MPI calls are not recorded");
        return MPI_IS_DECLINED;
    }
    for (enum entry_point point = 0; point < ENTRY_POINTS; point++)
        entry_points_next[point] = missing_function;
    stubs->bind(find_real, &mpi);
    tracer.mpi_is_shared = true;
    stubs_install(stubs);
    return MPI_IS_BOUND;
}
