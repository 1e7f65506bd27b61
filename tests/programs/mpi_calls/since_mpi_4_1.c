/* The functions that MPI 4.1 and 5.0 added, where this MPI has them. */
#include "calls.h"

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
static void exchange_buffered(MPI_Comm comm)
{
    SIZED(MPI_Bsend, sent, 3, MPI_INT, partner, 1, comm);
    SIZED(MPI_Recv, received, 3, MPI_INT, partner, 1, comm, MPI_STATUS_IGNORE);
}

static void call_buffers(void)
{
    static char buffer[1 << 12];
    MPI_Request request;
    MPI_Session session;
    void *detached;
    item_count size;
    SIZED(MPI_Buffer_attach, MPI_BUFFER_AUTOMATIC, 0);
    exchange_buffered(MPI_COMM_WORLD);
    note("MPI_Buffer_flush", MPI_Buffer_flush());
    CALL(MPI_Buffer_iflush, &request);
    complete(&request);
    SIZED(MPI_Buffer_detach, &detached, &size);

    SIZED(MPI_Comm_attach_buffer, MPI_COMM_WORLD, buffer, sizeof buffer);
    exchange_buffered(MPI_COMM_WORLD);
    CALL(MPI_Comm_flush_buffer, MPI_COMM_WORLD);
    CALL(MPI_Comm_iflush_buffer, MPI_COMM_WORLD, &request);
    complete(&request);
    SIZED(MPI_Comm_detach_buffer, MPI_COMM_WORLD, &detached, &size);
    CHECK(detached == buffer && size == sizeof buffer);

    CALL(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    SIZED(MPI_Session_attach_buffer, session, buffer, sizeof buffer);
    CALL(MPI_Session_flush_buffer, session);
    CALL(MPI_Session_iflush_buffer, session, &request);
    complete(&request);
    SIZED(MPI_Session_detach_buffer, session, &detached, &size);
    CALL(MPI_Session_finalize, &session);
}

static void call_statuses(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int flag = 0, count, indices[2], source, tag, error;
    SIZED(MPI_Irecv, received, ROOM, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &requests[0]);
    SIZED(MPI_Isend, sent, 3, MPI_INT, partner, 2, MPI_COMM_WORLD, &requests[1]);
    while (!flag)
        CALL(MPI_Request_get_status_all, 2, requests, &flag, statuses);
    CALL(MPI_Request_get_status_any, 2, requests, indices, &flag, statuses);
    CALL(MPI_Request_get_status_some, 2, requests, &count, indices, statuses);
    CHECK(flag && count == 2);
    CALL(MPI_Waitall, 2, requests, statuses);
    CALL(MPI_Request_get_status_any, 2, requests, indices, &flag, statuses);
    CALL(MPI_Request_get_status_some, 2, requests, &count, indices, statuses);
    CHECK(flag && count == MPI_UNDEFINED);

    CALL(MPI_Status_set_source, statuses, MPI_PROC_NULL);
    CALL(MPI_Status_set_tag, statuses, 7);
    CALL(MPI_Status_set_error, statuses, MPI_ERR_ERRHANDLER);
    CALL(MPI_Status_set_elements_c, statuses, MPI_BYTE, (MPI_Count)1 << 32);
    CALL(MPI_Status_get_source, statuses, &source);
    CALL(MPI_Status_get_tag, statuses, &tag);
    CALL(MPI_Status_get_error, statuses, &error);
    CHECK(source == MPI_PROC_NULL && tag == 7 && error == MPI_ERR_ERRHANDLER);
}

/* The second round gets the numbers that the first has given back. */
static void call_error_removal(void)
{
    for (int round = 0; round < 2; round++) {
        int class, code;
        CALL(MPI_Add_error_class, &class);
        CALL(MPI_Add_error_code, class, &code);
        CALL(MPI_Add_error_string, code, "passing");
        CALL(MPI_Remove_error_string, code);
        CALL(MPI_Remove_error_code, code);
        CALL(MPI_Remove_error_class, class);
    }
}

static void free_if_given(MPI_Info *info)
{
    if (*info != MPI_INFO_NULL)
        CALL(MPI_Info_free, info);
}

static void call_queries(void)
{
    MPI_Datatype pair;
    MPI_Info info;
    CALL(MPI_Type_get_value_index, MPI_DOUBLE, MPI_INT, &pair);
    CHECK(pair == MPI_DOUBLE_INT);
    CALL(MPI_Get_hw_resource_info, &info);
    free_if_given(&info);
#if MPI_VERSION >= 5
    int major, minor, truth, falsehood, is_set;
    CALL(MPI_Abi_get_version, &major, &minor);
    CALL(MPI_Abi_get_info, &info);
    free_if_given(&info);
    CALL(MPI_Abi_get_fortran_info, &info);
    free_if_given(&info);
    CALL(MPI_Abi_get_fortran_booleans, sizeof truth, &truth, &falsehood, &is_set);
#endif
}
#endif

void call_since_mpi_4_1(void)
{
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    call_buffers();
    call_statuses();
    call_error_removal();
    call_queries();
#endif
}
