/* Replaces the calls that start and end MPI, in order to begin the job's trace and to write it. */
#pragma once

#include "config.h"

#include <mpi.h>
#include <stdbool.h>

/* Gets the group of all the job's ranks, which the caller must free. Returns false if it is not known. */
bool session_world(MPI_Group *world);

/* The stubs call these in place of the PMPI_ functions, whether or not the call is being recorded. */
int session_init(int *argc, char ***argv);
int session_init_thread(int *argc, char ***argv, int required, int *provided);
int session_finalize(void);
int session_abort(MPI_Comm comm, int code);
#ifdef HAVE_MPI_SESSIONS
int session_open(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *opened);
int session_close(MPI_Session *opened);
#endif
