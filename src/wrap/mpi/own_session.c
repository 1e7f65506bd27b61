#include "wrap/mpi/own_session.h"

#include "config.h"

#ifdef HAVE_MPI_Session_init
#include <stdatomic.h>
#include <unistd.h>

static MPI_Session session;
static _Atomic pid_t owner;

bool own_session_open(MPI_Info info)
{
    if (PMPI_Session_init(info, MPI_ERRORS_RETURN, &session) == MPI_SUCCESS)
        owner = getpid();
    return own_session_is_open();
}

bool own_session_is_open(void)
{
    return owner != 0 && owner == getpid();
}

void own_session_close(void)
{
    if (own_session_is_open()) {
        owner = 0;
        PMPI_Session_finalize(&session);
    }
}

bool own_session_world(MPI_Group *world)
{
    return owner != 0 && PMPI_Group_from_session_pset(session, "mpi://WORLD", world) == MPI_SUCCESS;
}

bool own_session_has_size_of(MPI_Comm comm)
{
    MPI_Group world;
    int ranks = 0, members = -1;
    if (!own_session_world(&world))
        return false;
    PMPI_Group_size(world, &ranks);
    PMPI_Group_free(&world);
    return PMPI_Comm_size(comm, &members) == MPI_SUCCESS && members == ranks;
}

bool own_session_make_comm(MPI_Comm *comm)
{
    MPI_Group world;
    if (!own_session_world(&world))
        return false;
    int result = PMPI_Comm_create_from_group(world, "rondo", MPI_INFO_NULL, MPI_ERRORS_RETURN, comm);
    PMPI_Group_free(&world);
    return result == MPI_SUCCESS;
}
#else
void own_session_close(void)
{
}

bool own_session_world(MPI_Group *world)
{
    (void)world;
    return false;
}
#endif
