/* Leads the PMPI_ calls of Fortran's bindings to the doors of a relinked program. */
#include "wrap/interpose/got_patch.h"
#include "wrap/interpose/mpi/caller_check.h"
#include "wrap/interpose/mpi/fortran_attributes.h"
#include "wrap/interpose/mpi/relinked.h"

#include <errno.h>
#include <string.h>

#define AS_OWN_DOOR(name, count) static ATTRIBUTE_DOOR(attribute_door_##name, name, count)
ATTRIBUTE_CALLS(AS_OWN_DOOR)

static void *choose_door(const char *name)
{
#define AS_CHOICE(own_name, count)            \
    if (strcmp(name, "MPII_" #own_name) == 0) \
        return attribute_door_##own_name;
    ATTRIBUTE_CALLS(AS_CHOICE)
    return strncmp(name, "PMPI_", strlen("PMPI_")) == 0 ? door_address(door_named(name + 1)) : NULL;
}

static int redirect_binding(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size, (void)data;
    if (is_fortran_binding(module))
        redirect_calls(module, choose_door);
    return 0;
}

void linked_redirect_fortran(void)
{
    dl_iterate_phdr(redirect_binding, NULL);
}

extern void mpi_init_f08_(void) __attribute__((weak));

__attribute__((constructor(101))) static void prepare(void)
{
    int error = errno;
    linked_redirect_fortran();
    if (mpi_init_f08_ != NULL && symbols_after("mpi_init_f08_", NULL).address == NULL)
        doors_warn("mpi_f08", "is linked statically, so its calls to PMPI are not recorded; link the shared library");
    errno = error;
}
