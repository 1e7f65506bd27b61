/* Equivalents, in MPI 3.1, of what the job's MPI had and replay's lacks. The `fallback` lines of wrappers.def call
 * them. Those that return an int return an MPI error code. */
#pragma once

#include "replay/replay_state.h"

/* Makes a request that is complete from the start. */
int fallback_complete_request(MPI_Request *request);
/* Lets MPI make progress, as the job's poll of these requests did. */
int fallback_poll(int count, const MPI_Request *requests);
int fallback_upper_bound(MPI_Datatype datatype, MPI_Aint *bound);
/* Gets the datatypes that a datatype was made from. */
int fallback_inner_types(struct replay *replay, MPI_Datatype datatype, int64_t room, MPI_Datatype *inner);

/* Without sessions, the only process sets are the two that the standard requires. */
int fallback_pset_group(const char *name, MPI_Group *group);
int fallback_comm_from_group(const struct replay *replay, MPI_Group group, const char *tag, MPI_Comm *comm);
int fallback_intercomm(const struct replay *replay, MPI_Group local_group, int local_leader, MPI_Group remote_group,
                       int remote_leader, const char *tag, MPI_Comm *intercomm);

/* These go around a call that makes a struct. The first puts an empty datatype in place of each MPI_LB and MPI_UB, and
 * returns it, or MPI_DATATYPE_NULL if there are none. The second frees it, and resizes the struct to those bounds. */
MPI_Datatype fallback_replace_markers(const struct replay *replay, MPI_Datatype *types);
void fallback_apply_markers(const struct replay *replay, MPI_Datatype empty, MPI_Datatype *made);
