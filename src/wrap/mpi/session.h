/* The job as a whole: agreed on after MPI_Init, and merged and written at the start of MPI_Finalize.
 * Every rank takes part in every message here, whatever has failed on it, so that no other rank is left waiting. */
#ifndef RONDO_WRAP_MPI_SESSION_H
#define RONDO_WRAP_MPI_SESSION_H

#include <mpi.h>

/* These stand in for the PMPI calls, whether or not the call is being recorded. */
int session_init(int *argc, char ***argv);
int session_init_thread(int *argc, char ***argv, int required, int *provided);
int session_finalize(void);
int session_abort(MPI_Comm comm, int code);
#if MPI_VERSION >= 4
int session_open(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *opened);
int session_close(MPI_Session *opened);
#endif

#endif
