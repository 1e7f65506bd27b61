/* Records the hints that are in effect for an MPI file, as the text "key=value;key=value;". */
#ifndef RONDO_WRAP_MPI_HINTS_H
#define RONDO_WRAP_MPI_HINTS_H

#include "wrap/mpi/capture_mpi.h"

/* Puts no text for MPI_FILE_NULL, or if the hints are those that were last recorded for the file. */
void put_hints(struct call *call, MPI_File fh);

#endif
