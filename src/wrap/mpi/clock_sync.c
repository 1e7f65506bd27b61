#include "wrap/mpi/clock_sync.h"

#include "base/hash_table.h"
#include "base/raw_syscalls.h"
#include "wrap/core/tracer.h"
#include "wrap/process/tree_environment.h"

enum { ROUNDS = 8, TAG = 1 };

/* No clock is off by this much. Two readings that say so are too close together to tell the drift. */
static const double MOST_DRIFT = 0.05;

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

/* At this time of a rank's monotonic clock, adding the offset gave the time on rank 0's. */
struct reading {
    int64_t time, offset;
};

struct clock_offset {
    int64_t machine;
    struct reading reading;
};

static struct reading early;

static void serve(MPI_Comm comm, int to, struct clock_offset own)
{
    int64_t theirs = own.machine;
    PMPI_Sendrecv(&own, 3, MPI_INT64_T, to, TAG, &theirs, 1, MPI_INT64_T, to, TAG, comm, MPI_STATUS_IGNORE);
    for (int round = 0; theirs != own.machine && round < ROUNDS; round++) {
        PMPI_Recv(NULL, 0, MPI_BYTE, to, TAG, comm, MPI_STATUS_IGNORE);
        PMPI_Send(&(int64_t){now() + own.reading.offset}, 1, MPI_INT64_T, to, TAG, comm);
    }
}

/* The quickest round trip gives the offset, to within half its length. */
static struct reading ask(MPI_Comm comm, int from, int64_t own_machine)
{
    struct clock_offset theirs = {own_machine, {0, 0}};
    int64_t quickest = INT64_MAX;
    PMPI_Sendrecv(&own_machine, 1, MPI_INT64_T, from, TAG, &theirs, 3, MPI_INT64_T, from, TAG, comm, MPI_STATUS_IGNORE);
    for (int round = 0; theirs.machine != own_machine && round < ROUNDS; round++) {
        int64_t sent = now(), answer = 0;
        PMPI_Sendrecv(NULL, 0, MPI_BYTE, from, TAG, &answer, 1, MPI_INT64_T, from, TAG, comm, MPI_STATUS_IGNORE);
        int64_t trip = now() - sent;
        if (trip < quickest)
            theirs.reading = (struct reading){sent + trip / 2, answer - (sent + trip / 2)};
        quickest = trip < quickest ? trip : quickest;
    }
    return theirs.reading;
}

/* The offsets pass down a binary tree. The ranks of one machine that follow each other get the same reading. */
static struct reading measure(MPI_Comm comm)
{
    int rank = 0, size = 1;
    struct clock_offset own = {machine(), {now(), 0}};
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    for (int64_t bit = (int64_t)1 << 30; bit > 0; bit /= 2) {
        if (rank % (2 * bit) == bit)
            own.reading = ask(comm, (int)(rank - bit), own.machine);
        else if (rank % (2 * bit) == 0 && rank + bit < size)
            serve(comm, (int)(rank + bit), own);
    }
    return own.reading;
}

void clocks_compare_early(MPI_Comm comm)
{
    early = measure(comm);
}

static int64_t on_first_clock(int64_t time, struct reading late, double drift)
{
    return time + late.offset + (int64_t)(drift * (double)(time - late.time));
}

struct job_clock clocks_agree(MPI_Comm comm)
{
    int size = 1;
    int64_t arrival = now();
    struct reading late = measure(comm);
    PMPI_Comm_size(comm, &size);
    double drift = early.time != 0 && late.time > early.time
                       ? (double)(late.offset - early.offset) / (double)(late.time - early.time)
                       : 0;
    drift = drift > -MOST_DRIFT && drift < MOST_DRIFT ? drift : 0;
    int64_t start = on_first_clock((int64_t)tracer.origin_nanoseconds, late, drift);
    int64_t bounds[] = {-start, on_first_clock(arrival, late, drift)}, widest[] = {bounds[0], bounds[1]};
    PMPI_Allreduce(bounds, widest, 2, MPI_INT64_T, MPI_MAX, comm);
    return (struct job_clock){(double)(start + widest[0]), (double)(widest[1] + widest[0]), (uint64_t)size, drift};
}
