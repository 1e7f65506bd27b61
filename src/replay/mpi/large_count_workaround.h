/* MPICH 4.0's MPI-IO aborts on a datatype that was made by a large-count (_c) constructor. So an MPI-IO call gets a
 * copy of such a type, with the same layout, built with the plain constructors. */
#pragma once

#include "replay/replay_state.h"

/* Returns a committed copy, which the caller must free, or `datatype` itself if no copy is needed or possible. */
MPI_Datatype plain_type_of(struct replay *replay, MPI_Datatype datatype);
