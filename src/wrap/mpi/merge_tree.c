#include "wrap/mpi/merge_tree.h"

#include "wrap/core/tracer.h"

enum { LARGEST_MESSAGE = 1 << 30 };
enum { SIZE, CALLS, IS_WHOLE, HEAD_WORDS };

/* The receiver says first whether it has room, so that neither side waits for a message that will not come. */
static void send_range(MPI_Comm comm, int to, struct merged own)
{
    struct blob bundle = own.streams;
    uint64_t head[HEAD_WORDS] = {bundle.size, own.calls, own.is_whole};
    int wanted = 0;
    PMPI_Sendrecv(head, HEAD_WORDS, MPI_UINT64_T, to, 0, &wanted, 1, MPI_INT, to, 0, comm, MPI_STATUS_IGNORE);
    for (size_t at = 0; wanted && at < bundle.size; at += LARGEST_MESSAGE)
        PMPI_Send(bundle.data + at, (int)smaller(bundle.size - at, LARGEST_MESSAGE), MPI_BYTE, to, 0, comm);
}

static struct merged receive_range(MPI_Comm comm, int from)
{
    uint64_t head[HEAD_WORDS] = {0};
    PMPI_Recv(head, HEAD_WORDS, MPI_UINT64_T, from, 0, comm, MPI_STATUS_IGNORE);
    struct blob bundle = head[SIZE] == 0 ? NO_BLOB : blob_make(head[SIZE]);
    int wanted = bundle.data != NULL, error = PMPI_Send(&wanted, 1, MPI_INT, from, 0, comm);
    for (size_t at = 0; wanted && at < bundle.size; at += LARGEST_MESSAGE)
        error |= PMPI_Recv(bundle.data + at, (int)smaller(bundle.size - at, LARGEST_MESSAGE), MPI_BYTE, from, 0, comm,
                           MPI_STATUS_IGNORE);
    if (error != MPI_SUCCESS)
        blob_free(bundle);
    return (struct merged){error == MPI_SUCCESS ? bundle : NO_BLOB, head[CALLS], head[IS_WHOLE]};
}

static struct blob absent(int64_t first, int64_t count, uint64_t calls, struct job_clock clock)
{
    return bundle_of_missing_ranks(
        (struct missing_ranks){(uint64_t)first, (uint64_t)count, calls, .timed = tracer.clock != CLOCK_OFF}, clock);
}

struct merged reduce_to_first_rank(MPI_Comm comm, struct merged own, struct job_clock clock)
{
    int rank, size;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    for (int64_t bit = 1; bit < size; bit *= 2) {
        if (rank & bit) {
            send_range(comm, (int)(rank - bit), own);
            blob_free(own.streams);
            return (struct merged){NO_BLOB, 0, false};
        }
        if (rank + bit >= size)
            continue;
        struct merged theirs = receive_range(comm, (int)(rank + bit));
        if (own.streams.data == NULL)
            own = (struct merged){absent(rank, bit, own.calls, clock), own.calls, false};
        struct blob both = bundle_merge(own.streams, theirs.streams);
        blob_free(theirs.streams);
        own.is_whole &= theirs.is_whole && both.data != NULL;
        if (both.data != NULL)
            blob_free(own.streams);
        else
            both = bundle_join(own.streams,
                               absent(rank + bit, (int64_t)smaller(bit, size - rank - bit), theirs.calls, clock));
        own.streams = both;
        own.calls += theirs.calls;
    }
    return own;
}
