/* Queries about the MPI library itself, and MPI sessions. */
#include "calls.h"

#ifdef HAS_MPI_4
static void handle(MPI_Session *session, int *code, ...) /* NOLINT(readability-non-const-parameter): MPI's type */
{
    (void)session, (void)code;
}

static void call_groups_of(MPI_Session session)
{
    MPI_Group world, own, other;
    MPI_Comm comm;
    CALL(MPI_Group_from_session_pset, session, "mpi://WORLD", &world);
    CALL(MPI_Comm_create_from_group, world, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    CALL(MPI_Comm_free, &comm);
    CALL(MPI_Group_incl, world, 1, &rank, &own);
    CALL(MPI_Group_incl, world, 1, &partner, &other);
    CALL(MPI_Intercomm_create_from_groups, own, 0, other, 0, "pair", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    CALL(MPI_Comm_free, &comm);
    CALL(MPI_Group_free, &other);
    CALL(MPI_Group_free, &own);
    CALL(MPI_Group_free, &world);
}

static void call_session(void)
{
    MPI_Session session;
    MPI_Errhandler handler, same;
    MPI_Info info;
    char name[MPI_MAX_PSET_NAME_LEN];
    int count, length = sizeof name;
    CALL(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    CALL(MPI_Session_get_num_psets, session, MPI_INFO_NULL, &count);
    CALL(MPI_Session_get_nth_pset, session, MPI_INFO_NULL, 0, &length, name);
    CALL(MPI_Session_get_pset_info, session, name, &info);
    CALL(MPI_Info_free, &info);
    CALL(MPI_Session_get_info, session, &info);
#ifdef OPEN_MPI
    CALL(MPI_Session_set_info, session, info);
#endif
    CALL(MPI_Info_free, &info);
    CALL(MPI_Session_create_errhandler, handle, &handler);
    CALL(MPI_Session_set_errhandler, session, handler);
    CALL(MPI_Session_get_errhandler, session, &same);
    CALL(MPI_Session_call_errhandler, session, MPI_ERR_OTHER);
    CALL(MPI_Errhandler_free, &same);
    CALL(MPI_Errhandler_free, &handler);
    call_groups_of(session);
    CALL(MPI_Session_finalize, &session);
}
#endif

void call_environment(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Comm parent;
    int answer, length;
    CALL(MPI_Initialized, &answer);
    CALL(MPI_Finalized, &answer);
    CALL(MPI_Query_thread, &answer);
    CALL(MPI_Is_thread_main, &answer);
    CALL(MPI_Get_version, &answer, &length);
    CALL(MPI_Get_library_version, text, &length);
    CALL(MPI_Get_processor_name, text, &length);
    CALL(MPI_Pcontrol, 1);
    CALL(MPI_Op_commutative, MPI_SUM, &answer);
    CALL(MPI_Comm_get_parent, &parent);
#ifdef HAS_MPI_4
    call_session();
#endif
}
