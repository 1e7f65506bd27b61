/* Passes predefined datatypes and constants whose values differ between MPIs, on 2 ranks. Rank 0 prints, as JSON, what
 * the trace must hold for each of those calls. Where MPI has MPI_LB and MPI_UB, they shape the view of ./out/file. */
#include "check.h"

#include <mpi.h>
#include <string.h>

static int rank, partner;
static char payload[256];

#define EXPECT(format, ...) ((void)(rank == 0 && printf("{\"call\":" format "}\n", __VA_ARGS__)))

static void exchange(MPI_Datatype type, const char *name)
{
    int size;
    if (type == MPI_DATATYPE_NULL)
        return;
    MPI_Type_size(type, &size);
    MPI_Sendrecv_replace(payload, 3, type, partner, 0, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT("\"MPI_Sendrecv_replace\",\"args\":{\"datatype\":\"%s\"},\"bytes\":%d", name, 3 * size);
}

static void pass_datatypes(void)
{
#define EXCHANGE(type) exchange(type, #type)
    EXCHANGE(MPI_CHAR), EXCHANGE(MPI_LONG_LONG), EXCHANGE(MPI_LONG_DOUBLE), EXCHANGE(MPI_DOUBLE_INT);
    EXCHANGE(MPI_COUNT), EXCHANGE(MPI_C_DOUBLE_COMPLEX), EXCHANGE(MPI_CXX_BOOL), EXCHANGE(MPI_INTEGER16);
#if MPI_VERSION >= 5
    EXCHANGE(MPI_LOGICAL1), EXCHANGE(MPI_LOGICAL8), EXCHANGE(MPI_LOGICAL16), EXCHANGE(MPI_REAL2),
        EXCHANGE(MPI_COMPLEX4);
#endif
#ifdef MPIX_BFLOAT16
    EXCHANGE(MPIX_BFLOAT16);
#endif
}

static void pass_error(int class, const char *name)
{
    MPI_Error_class(class, &(int){0});
    EXPECT("\"MPI_Error_class\",\"args\":{\"errorcode\":\"%s\",\"errorclass\":\"%s\"}", name, name);
}

static void split_by(int type, const char *name)
{
    MPI_Comm comm;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory");
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, info, &comm);
    EXPECT("\"MPI_Comm_split_type\",\"args\":{\"split_type\":\"%s\"}", name);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Info_free(&info);
}

static void pass_constants(void)
{
#define WITH_NAME(function, constant) function(constant, #constant)
    WITH_NAME(pass_error, MPI_ERR_TRUNCATE), WITH_NAME(pass_error, MPI_ERR_SESSION);
    WITH_NAME(pass_error, MPI_ERR_PROC_ABORTED), WITH_NAME(pass_error, MPI_ERR_VALUE_TOO_LARGE);
    WITH_NAME(split_by, MPI_COMM_TYPE_SHARED), WITH_NAME(split_by, MPI_COMM_TYPE_HW_GUIDED);
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    WITH_NAME(pass_error, MPI_ERR_ERRHANDLER), WITH_NAME(split_by, MPI_COMM_TYPE_RESOURCE_GUIDED);
#endif
#if MPI_VERSION >= 5
    WITH_NAME(pass_error, MPI_ERR_ABI);
#endif
    MPI_Recv(payload, 1, MPI_INT, MPI_PROC_NULL, MPI_ANY_TAG, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    EXPECT("\"MPI_Recv\",\"args\":{\"source\":\"%s\",\"tag\":\"MPI_ANY_TAG\"},\"bytes\":0", "MPI_PROC_NULL");
    MPI_Send(payload, 5, MPI_INT, partner, 9, MPI_COMM_WORLD);
    MPI_Recv(payload, 50, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT("\"MPI_Recv\",\"args\":{\"source\":\"%s\",\"status\":{\"source\":1,\"tag\":9}},\"bytes\":20",
           "MPI_ANY_SOURCE");
}

/* Each rank writes every other int of ten. */
static void write_between_markers(void)
{
#ifdef MPI_UB
    MPI_Datatype type;
    MPI_Aint extent;
    MPI_File file;
    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, 4L * rank, 8}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB},
                    &type);
    MPI_Type_commit(&type);
    MPI_Type_extent(type, &extent);
    MPI_Type_ub(type, &extent);
    MPI_File_open(MPI_COMM_WORLD, "out/file", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, type, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, payload, 5, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&type);
#endif
}

/* MPICH does not fill in this status, so the trace must not repeat what it finds there. */
static void exchange_later(void)
{
    MPI_Request request;
    MPI_Status status;
    memset(&status, 1, sizeof status);
    MPI_Isendrecv_replace(payload, 3, MPI_INT, partner, 7, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    partner = 1 - rank;
    pass_datatypes();
    pass_constants();
    write_between_markers();
    if (argc > 1)
        exchange_later();
    return MPI_Finalize();
}
