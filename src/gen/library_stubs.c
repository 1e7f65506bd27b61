/* Writes the stubs of HDF5 and PnetCDF. */
#include "gen/stubs.h"

void emit_library_stubs(FILE *out, const struct table *table)
{
    (void)table;
    (void)fputs(PREAMBLE, out);
}
