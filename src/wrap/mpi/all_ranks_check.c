#include "wrap/mpi/all_ranks_check.h"

#include "base/raw_syscalls.h"
#include "wrap/core/tracer.h"
#include "wrap/core/warnings.h"

#include <limits.h>

enum { PATIENCE_SECONDS = 10, RANKS_PER_SECOND = 100 };

static bool completes_within(MPI_Request *request, int seconds)
{
    enum { SPINNING_NANOSECONDS = 100000000, PAUSE_MICROSECONDS = 200 };
    uint64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    int is_done = 0;
    while (PMPI_Test(request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done) {
        uint64_t waited = clock_nanoseconds(CLOCK_MONOTONIC) - start;
        if (waited / 1000000000 >= (uint64_t)seconds)
            return false;
        if (waited > SPINNING_NANOSECONDS)
            raw_usleep(PAUSE_MICROSECONDS);
        else
            syscall(SYS_sched_yield);
    }
    return true;
}

bool all_ranks_arrive(MPI_Comm world, bool is_patient)
{
    MPI_Request arrival;
    return PMPI_Ibarrier(world, &arrival) != MPI_SUCCESS ||
           completes_within(&arrival, is_patient ? INT_MAX : PATIENCE_SECONDS);
}

static void say_why(int rank)
{
    warn_user("rank %d has waited %d s in MPI_Init for ranks that seem not to be traced; put 'rondo run' before every "
              "program of the job, with the same settings. If they do not come, only this rank's files are recorded",
              rank, PATIENCE_SECONDS);
}

/* A rank may give up on a barrier because another was only slow. So in a second round each says whether it gave up.
 * Only the ranks that saw the barrier complete wait for that round. */
bool all_ranks_are_traced(MPI_Comm world)
{
    static int has_given_up, has_any_given_up; /* a request may outlast the call */
    MPI_Request arrival, agreement;
    int rank = 0, size = 1;
    PMPI_Comm_rank(world, &rank);
    PMPI_Comm_size(world, &size);
    if (size == 1 || PMPI_Ibarrier(world, &arrival) != MPI_SUCCESS)
        return true;
    bool is_late = !completes_within(&arrival, PATIENCE_SECONDS);
    if (is_late)
        say_why(rank);
    has_given_up = is_late && !completes_within(&arrival, size / RANKS_PER_SECOND);
    PMPI_Iallreduce(&has_given_up, &has_any_given_up, 1, MPI_INT, MPI_LOR, world, &agreement);
    if (has_given_up)
        return false;
    /* What completed may have been a barrier of the program's, on a rank without the tracer. */
    if (!completes_within(&agreement, PATIENCE_SECONDS)) {
        say_why(rank);
        PMPI_Wait(&agreement, MPI_STATUS_IGNORE);
    }
    return !has_any_given_up;
}
