#include "wrap/mpi/reduce.h"

enum { LARGEST_MESSAGE = 1 << 30 };

/* The receiver says first whether it has room, so that neither side waits for a message that will not come. */
static void send_bundle(MPI_Comm comm, int to, struct bundle bundle)
{
    uint64_t size = bundle.size;
    int wanted = 0;
    PMPI_Sendrecv(&size, 1, MPI_UINT64_T, to, 0, &wanted, 1, MPI_INT, to, 0, comm, MPI_STATUS_IGNORE);
    for (size_t at = 0; wanted && at < size; at += LARGEST_MESSAGE)
        PMPI_Send(bundle.data + at, (int)smaller(size - at, LARGEST_MESSAGE), MPI_BYTE, to, 0, comm);
}

static struct bundle receive_bundle(MPI_Comm comm, int from)
{
    uint64_t size = 0;
    PMPI_Recv(&size, 1, MPI_UINT64_T, from, 0, comm, MPI_STATUS_IGNORE);
    uint8_t *data = size == 0 ? NULL : bundle_make(size).data;
    int wanted = data != NULL, error = PMPI_Send(&wanted, 1, MPI_INT, from, 0, comm);
    for (size_t at = 0; wanted && at < size; at += LARGEST_MESSAGE)
        error |=
            PMPI_Recv(data + at, (int)smaller(size - at, LARGEST_MESSAGE), MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
    if (wanted && error == MPI_SUCCESS)
        return (struct bundle){data, size};
    bundle_free((struct bundle){data, size});
    return NO_BUNDLE;
}

struct bundle reduce_to_first_rank(MPI_Comm comm, struct bundle own)
{
    int rank, size;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    for (int64_t bit = 1; bit < size; bit *= 2) {
        if (rank & bit) {
            send_bundle(comm, (int)(rank - bit), own);
            bundle_free(own);
            return NO_BUNDLE;
        }
        if (rank + bit < size)
            own = bundle_join(own, receive_bundle(comm, (int)(rank + bit)));
    }
    return own;
}
