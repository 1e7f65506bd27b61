/* The list of MPI functions for src/wrap/doors: a line DOOR(NAME, NUMBER OF PARAMETERS) for each. */
#pragma once

#include "gen/call_table.h"

void emit_mpi_doors(FILE *out, const struct table *table);
