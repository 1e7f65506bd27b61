/* Connects the tracer to MPI in a relinked program, where the linker has already found MPI's functions. It also sends
 * the PMPI_ calls of MPI's Fortran bindings to the entry points: at start-up, and again at the first MPI call, for a
 * binding that was loaded in between. */
#include "format/mpi_hidden_symbols.h"
#include "wrap/core/tracer.h"
#include "wrap/interpose/got_patch.h"
#include "wrap/interpose/mpi/caller_check.h"
#include "wrap/interpose/mpi/stub_set.h"

#include <errno.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

extern const struct stub_set OWN_STUB_SET;
#define REAL(name) extern void *real_##name;
#include "mpi_real.def"
#undef REAL

static void *choose_entry_point(const char *name, void *bound, void *unused)
{
    (void)bound, (void)unused;
    return strncmp(name, "PMPI_", strlen("PMPI_")) == 0 ? entry_point_address(entry_point_named(name + 1)) : NULL;
}

static bool redirect_binding(const loaded_module *module, void *unused)
{
    (void)unused;
    if (is_fortran_binding(module))
        got_patch(module, choose_entry_point, NULL);
    return false;
}

/* The linker prefers the program's own definition of an MPI_ name to Rondo's entry point. */
static void warn_of_own_wrappers(void)
{
    void *chosen[ENTRY_POINTS] = {0};
#define ENTRY_POINT(name, count) chosen[ENTRY_POINT_##name] = name;
#include "mpi_stubs.def"
#undef ENTRY_POINT
    for (enum entry_point point = 0; point < ENTRY_POINTS; point++) {
        if (chosen[point] != NULL && chosen[point] != entry_point_address(point)) {
            entry_points_warn(entry_point_name(point),
                              "is defined by the program, and functions like it are not recorded; "
                              "use `rondo run` instead of relinking");
            return;
        }
    }
}

enum binding bind_mpi(void)
{
    loaded_module module;
    tracer.mpi_is_shared = symbols_after(MPI_MARK, &module).address != NULL;
    if (tracer.mpi_is_shared && family_of_library(symbols_of(&module)) != OWN_STUB_SET.family) {
        entry_points_warn(module.dlpi_name,
                          "does not suit the tracer for " OWN_MPI_NAME " that is linked; MPI calls are not recorded");
        return MPI_IS_DECLINED;
    }
#define ENTRY_POINT(name, count) entry_points_next[ENTRY_POINT_##name] = P##name;
#include "mpi_stubs.def"
#define REAL(name) real_##name = (void *)&(name);
#include "mpi_real.def"
    stubs_install(&OWN_STUB_SET);
    module_search(redirect_binding, NULL);
    warn_of_own_wrappers();
    return MPI_IS_BOUND;
}

extern void mpi_init_f08_(void) __attribute__((weak));

__attribute__((constructor(101))) static void prepare(void)
{
    int error = errno;
    module_search(redirect_binding, NULL);
    if (mpi_init_f08_ != NULL && symbols_after("mpi_init_f08_", NULL).address == NULL)
        entry_points_warn("mpi_f08",
                          "is linked statically, so its calls to PMPI are not recorded; link the shared library");
    errno = error;
}
