/* Records the hints that are in effect for an MPI file, as the text "key=value;key=value;". */
#pragma once

#include "wrap/mpi/capture_mpi.h"

/* Puts no text for MPI_FILE_NULL, or if the hints are those that were last recorded for the file. */
void put_hints(struct call *call, MPI_File fh);
