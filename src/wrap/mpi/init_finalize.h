/* Replaces the calls that start and end MPI, in order to begin the job's trace and to write it. */
#pragma once

#include "config.h"

#include <mpi.h>
#include <stdbool.h>

/* Gets the group of all the job's ranks, which the caller must free. Returns false if it is not known. */
bool lifecycle_world(MPI_Group *world);

/* The stubs call these in place of the PMPI_ functions, whether or not the call is being recorded. */
int lifecycle_init(int *argc, char ***argv);
int lifecycle_init_thread(int *argc, char ***argv, int required, int *provided);
int lifecycle_finalize(void);
int lifecycle_abort(MPI_Comm comm, int code);
#ifdef HAVE_MPI_Session_init
int lifecycle_session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *opened);
int lifecycle_session_finalize(MPI_Session *opened);
int lifecycle_comm_from_group(MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler errhandler,
                              MPI_Comm *made);
#endif
