#include "wrap/interpose/mpi/real_functions.h"

#include "wrap/interpose/loaded_modules.h"

#include <string.h>

#define REAL(name) void *real_##name;
#include "mpi_real.def"
#undef REAL

/* The tracer makes these four calls only on the program's behalf, so other tools must see them too. */
static void chain_life_cycle(const char *name, void **real)
{
    static const char *const LIFE_CYCLE[] = {"PMPI_Init", "PMPI_Init_thread", "PMPI_Finalize", "PMPI_Abort"};
    for (size_t i = 0; i < sizeof LIFE_CYCLE / sizeof *LIFE_CYCLE; i++) {
        void *next = strcmp(name, LIFE_CYCLE[i]) == 0 ? symbols_after(name + 1, NULL).address : NULL;
        if (next != NULL)
            *real = next;
    }
}

void real_chain_tools(void)
{
    for (enum entry_point point = 0; point < ENTRY_POINTS; point++) {
        void *next = symbols_after(entry_point_name(point), NULL).address;
        if (next != NULL)
            entry_points_next[point] = next;
    }
#define REAL(name) chain_life_cycle(#name, &real_##name);
#include "mpi_real.def"
#undef REAL
}
