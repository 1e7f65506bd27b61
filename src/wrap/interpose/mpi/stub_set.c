/* This is compiled once for each MPI. The generated mpi_real.def has a line REAL(NAME) for each name in use. */
#include "wrap/interpose/mpi/stub_set.h"

#include <mpi.h> /* for the conditions in mpi_stubs.def */

#define REAL(name) void *real_##name;
#include "mpi_real.def"
#undef REAL

#define ENTRY_POINT(name, count) void traced_##name(void);
#include "mpi_stubs.def"
#undef ENTRY_POINT

/* This is a switch because a table of addresses would cost every process a relocation for each entry. */
static void *stub_at(enum entry_point point)
{
#define ENTRY_POINT(name, count) \
    case ENTRY_POINT_##name:     \
        return traced_##name;
    switch (point) {
#include "mpi_stubs.def"
    default:
        return NULL;
    }
}

static void bind_pointers(void *(*find)(const char *name, void *present, void *context), void *context)
{
#define REAL(name) real_##name = find(#name, real_##name, context);
#include "mpi_real.def"
}

const struct stub_set OWN_STUB_SET = {OWN_FAMILY, stub_at, bind_pointers};
