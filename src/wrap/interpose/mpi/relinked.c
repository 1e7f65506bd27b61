/* Connects the tracer to MPI in a relinked program, where the linker has already found MPI's functions. It also sends
 * the PMPI_ calls of MPI's Fortran bindings to the entry points: at start-up, and again at the first MPI call, for a
 * binding that was loaded in between. */
#include "format/mpi_hidden_symbols.h"
#include "wrap/core/tracer.h"
#include "wrap/interpose/got_patch.h"
#include "wrap/interpose/mpi/caller_check.h"
#include "wrap/interpose/mpi/fortran_attributes.h"
#include "wrap/interpose/mpi/real_functions.h"

#include <errno.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define AS_OWN_DOOR(name, count) static ATTRIBUTE_DOOR(attribute_door_##name, name, count)
ATTRIBUTE_CALLS(AS_OWN_DOOR)

static void *choose_door(const char *name, void *bound, void *unused)
{
    (void)bound, (void)unused;
#define AS_CHOICE(own_name, count)            \
    if (strcmp(name, "MPII_" #own_name) == 0) \
        return attribute_door_##own_name;
    ATTRIBUTE_CALLS(AS_CHOICE)
    return strncmp(name, "PMPI_", strlen("PMPI_")) == 0 ? door_address(door_named(name + 1)) : NULL;
}

static bool redirect_binding(const loaded_module *module, void *unused)
{
    (void)unused;
    if (is_fortran_binding(module))
        redirect_slots(module, choose_door, NULL);
    return false;
}

/* The linker prefers the program's own definition of an MPI_ name to Rondo's entry point. */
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
        doors_warn("mpi_f08", "is linked statically, so its calls to PMPI are not recorded; link the shared library");
    errno = error;
}
