/* A PMPI tool that is not Rondo, for preloading. Each rank appends its calls to $CALL_LOG.RANK, a line each. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *log_file(void)
{
    static FILE *file;
    if (file == NULL) {
        char path[4096];
        int rank;
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
        snprintf(path, sizeof path, "%s.%d", getenv("CALL_LOG"), rank);
        file = fopen(path, "w");
    }
    if (file == NULL)
        abort();
    return file;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): they are parameter lists */
#define LOGGED(name, parameters, arguments, first, second)                                  \
    int name parameters                                                                     \
    {                                                                                       \
        fprintf(log_file(), #name " %lld %lld\n", (long long)(first), (long long)(second)); \
        return P##name arguments;                                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

LOGGED(MPI_Send, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm),
       (buf, count, datatype, dest, tag, comm), count, dest)
LOGGED(MPI_Recv, (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status),
       (buf, count, datatype, source, tag, comm, status), count, source)
LOGGED(MPI_Isend,
       (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request),
       (buf, count, datatype, dest, tag, comm, request), dest, tag)
LOGGED(MPI_Irecv,
       (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request),
       (buf, count, datatype, source, tag, comm, request), source, tag)
LOGGED(MPI_Waitall, (int count, MPI_Request array_of_requests[], MPI_Status array_of_statuses[]),
       (count, array_of_requests, array_of_statuses), count, 0)
LOGGED(MPI_Test, (MPI_Request * request, int *flag, MPI_Status *status), (request, flag, status), 0, 0)
LOGGED(MPI_Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status),
       (source, tag, comm, flag, status), 0, 0)
LOGGED(MPI_Barrier, (MPI_Comm comm), (comm), 0, 0)
LOGGED(MPI_Bcast, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm),
       (buffer, count, datatype, root, comm), count, root)
LOGGED(MPI_Allreduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm),
       (sendbuf, recvbuf, count, datatype, op, comm), count, op == MPI_SUM)
LOGGED(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm), (comm, newcomm), 0, 0)
LOGGED(MPI_Comm_rank, (MPI_Comm comm, int *rank), (comm, rank), comm == MPI_COMM_WORLD, 0)
LOGGED(MPI_File_open, (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh),
       (comm, filename, amode, info, fh), amode, 0)
LOGGED(MPI_File_write_all, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
       (fh, buf, count, datatype, status), count, 0)
LOGGED(MPI_File_read_at,
       (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
       (fh, offset, buf, count, datatype, status), offset, count)
