/* MPICH 4.0's MPI-IO aborts on a datatype that was made by a large-count constructor. So a call on a file gets a twin
 * of such a type, with the same layout, from the plain constructors. */
#pragma once

#include "replay/replay_state.h"

/* The type itself if it needs no twin, or none can be made. Otherwise a committed one, which the caller must free. */
MPI_Datatype plain_type_of(struct replay *replay, MPI_Datatype datatype);
