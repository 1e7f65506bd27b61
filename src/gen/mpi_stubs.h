/* The list of MPI functions for src/wrap/doors: a line DOOR(NAME, NUMBER OF PARAMETERS) for each. */
#ifndef RONDO_GEN_MPI_STUBS_H
#define RONDO_GEN_MPI_STUBS_H

#include "gen/table.h"

void emit_mpi_doors(FILE *out, const struct table *table);

#endif
