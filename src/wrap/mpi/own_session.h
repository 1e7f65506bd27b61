/* The tracer's own MPI session. In a program that has not called MPI_Init, it keeps MPI running between and after the
 * program's sessions. If MPI has no sessions, it is never open. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Give this the info of the program's session, since an MPI may keep only the thread level that was asked for last. */
bool own_session_open(MPI_Info info);
/* Returns false in the child of a fork. */
bool own_session_is_open(void);
void own_session_close(void);

/* Gets the group of all the job's ranks, which the caller must free. */
bool own_session_world(MPI_Group *world);
bool own_session_has_size_of(MPI_Comm comm);
/* Makes a communicator of all ranks. This is collective. */
bool own_session_make_comm(MPI_Comm *comm);
