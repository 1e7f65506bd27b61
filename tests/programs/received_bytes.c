/* A library to preload. It adds up the raw bytes that a process gets through PMPI_Bcast and PMPI_Recv, and prints the
 * sum when the process exits. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static long long received;

int PMPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    received += datatype == MPI_BYTE && rank != root ? count : 0;
    return ((__typeof__(PMPI_Bcast) *)dlsym(RTLD_NEXT, "PMPI_Bcast"))(buffer, count, datatype, root, comm);
}

int PMPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    received += datatype == MPI_BYTE ? count : 0;
    return ((__typeof__(PMPI_Recv) *)dlsym(RTLD_NEXT, "PMPI_Recv"))(buf, count, datatype, source, tag, comm, status);
}

__attribute__((destructor)) static void report(void)
{
    if (received > 0)
        (void)fprintf(stderr, "received %lld\n", received);
}
