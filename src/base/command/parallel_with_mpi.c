#include "base/command/parallel.h"

#include <mpi.h>
#include <stdio.h>

enum { LARGEST_MESSAGE = 1 << 30, EXIT_FAILED = 2 };

static void send_message(int to, const void *data, size_t size)
{
    PMPI_Send(&(uint64_t){size}, 1, MPI_UINT64_T, to, 0, MPI_COMM_WORLD);
    /* The sends are synchronous, so that rank 0 does not have to buffer every process's message at once. */
    for (size_t at = 0; at < size; at += LARGEST_MESSAGE)
        PMPI_Ssend((const char *)data + at, (int)smaller(size - at, LARGEST_MESSAGE), MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static struct blob receive_message(int from)
{
    uint64_t size = 0;
    PMPI_Recv(&size, 1, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    struct blob message = blob_make(size);
    if (message.data == NULL) {
        (void)fputs("rondo: out of memory\n", stderr);
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
    }
    for (size_t at = 0; at < message.size; at += LARGEST_MESSAGE)
        PMPI_Recv(message.data + at, (int)smaller(size - at, LARGEST_MESSAGE), MPI_BYTE, from, 0, MPI_COMM_WORLD,
                  MPI_STATUS_IGNORE);
    return message;
}

static void leave(void)
{
    PMPI_Finalize();
}

bool parallel_join(struct parallel *parallel)
{
    *parallel = (struct parallel){.send = send_message, .receive = receive_message, .leave = leave};
    PMPI_Init(NULL, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &parallel->rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &parallel->size);
    return true;
}
