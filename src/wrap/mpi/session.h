/* The job as a whole: agreed on after MPI_Init, and merged and written at the start of MPI_Finalize.
 * Every rank takes part in every message here, whatever has failed on it, so that no other rank is left waiting. */
#ifndef RONDO_WRAP_MPI_SESSION_H
#define RONDO_WRAP_MPI_SESSION_H

/* These stand in for the PMPI calls, whether or not the call is being recorded. */
int session_init(int *argc, char ***argv);
int session_init_thread(int *argc, char ***argv, int required, int *provided);
int session_finalize(void);

#endif
