/* The calls that start and end MPI, and with it the job's trace. */
#pragma once

#include "config.h"

#include <mpi.h>
#include <stdbool.h>

/* The job's ranks, for the caller to free. False if they are not known. */
bool session_world(MPI_Group *world);

/* These stand in for the PMPI calls, whether or not the call is being recorded. */
int session_init(int *argc, char ***argv);
int session_init_thread(int *argc, char ***argv, int required, int *provided);
int session_finalize(void);
int session_abort(MPI_Comm comm, int code);
#ifdef HAVE_MPI_SESSIONS
int session_open(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *opened);
int session_close(MPI_Session *opened);
#endif
