#include "wrap/mpi/clock_sync.h"

#include "base/hash_table.h"
#include "base/raw_syscalls.h"
#include "wrap/core/tracer.h"
#include "wrap/process/tree_environment.h"

enum { ROUNDS = 8, TAG = 1 };

static int64_t now(void)
{
    return (int64_t)clock_nanoseconds(CLOCK_MONOTONIC);
}

static int64_t machine(void)
{
    struct stat clocks = {0};
    raw_stat(AT_FDCWD, "/proc/self/ns/time", &clocks);
    return (int64_t)hash_pair(machine_boot_id(), clocks.st_ino);
}

/* Adding the offset to a rank's monotonic clock gives the time on rank 0's. */
struct clock_offset {
    int64_t machine, offset;
};

static void serve(MPI_Comm comm, int to, struct clock_offset own)
{
    int64_t theirs = own.machine;
    PMPI_Sendrecv(&own, 2, MPI_INT64_T, to, TAG, &theirs, 1, MPI_INT64_T, to, TAG, comm, MPI_STATUS_IGNORE);
    for (int round = 0; theirs != own.machine && round < ROUNDS; round++) {
        PMPI_Recv(NULL, 0, MPI_BYTE, to, TAG, comm, MPI_STATUS_IGNORE);
        PMPI_Send(&(int64_t){now() + own.offset}, 1, MPI_INT64_T, to, TAG, comm);
    }
}

/* The quickest round trip gives the offset, to within half its length. */
static int64_t ask(MPI_Comm comm, int from, int64_t own_machine)
{
    struct clock_offset theirs = {own_machine, 0};
    int64_t quickest = INT64_MAX;
    PMPI_Sendrecv(&own_machine, 1, MPI_INT64_T, from, TAG, &theirs, 2, MPI_INT64_T, from, TAG, comm, MPI_STATUS_IGNORE);
    for (int round = 0; theirs.machine != own_machine && round < ROUNDS; round++) {
        int64_t sent = now(), answer = 0;
        PMPI_Sendrecv(NULL, 0, MPI_BYTE, from, TAG, &answer, 1, MPI_INT64_T, from, TAG, comm, MPI_STATUS_IGNORE);
        int64_t trip = now() - sent;
        theirs.offset = trip < quickest ? answer - (sent + trip / 2) : theirs.offset;
        quickest = trip < quickest ? trip : quickest;
    }
    return theirs.offset;
}

struct job_clock clocks_agree(MPI_Comm comm)
{
    int rank = 0, size = 1;
    int64_t arrival = now();
    struct clock_offset own = {machine(), 0};
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    for (int64_t bit = (int64_t)1 << 30; bit > 0; bit /= 2) {
        if (rank % (2 * bit) == bit)
            own.offset = ask(comm, (int)(rank - bit), own.machine);
        else if (rank % (2 * bit) == 0 && rank + bit < size)
            serve(comm, (int)(rank + bit), own);
    }
    int64_t start = (int64_t)tracer.origin_nanoseconds + own.offset;
    int64_t bounds[] = {-start, arrival + own.offset}, widest[] = {bounds[0], bounds[1]};
    PMPI_Allreduce(bounds, widest, 2, MPI_INT64_T, MPI_MAX, comm);
    return (struct job_clock){(double)(start + widest[0]), (double)(widest[1] + widest[0]), (uint64_t)size};
}
