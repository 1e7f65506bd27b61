#include "jobs.h"

#include <stdlib.h>

enum { STEPS = 2, WORLD = -2, BYTE = -1 };

/* Returns a pseudo-random count, with ten bits that no codec can predict. */
static int64_t count_between(int64_t from, int64_t to, uint64_t step)
{
    return (int64_t)(hash_pair(hash_pair((uint64_t)from, (uint64_t)to), step) % 1024);
}

/* Returns the sum of the counts. */
static int64_t put_side(struct simulated_process *process, int64_t ranks, uint64_t step, bool sends)
{
    int64_t *counts = calloc(2 * (size_t)ranks, sizeof *counts), sum = 0;
    if (counts == NULL)
        give_up("out of memory");
    for (int64_t peer = 0; peer < ranks; peer++) {
        counts[ranks + peer] = sum;
        sum += counts[peer] =
            sends ? count_between(process->rank, peer, step) : count_between(peer, process->rank, step);
    }
    simulated_put_array(process, counts, (size_t)ranks, 1);
    simulated_put_array(process, counts + ranks, (size_t)ranks, 1);
    PUT(process, BYTE);
    free(counts);
    return sum;
}

static void run(struct simulated_process *process, int64_t ranks)
{
    for (uint64_t step = 0; step < STEPS; step++) {
        simulated_begin(process, FUNCTION_MPI_Alltoallv, 0, 0, 0);
        PUT(process, 0);
        int64_t bytes = put_side(process, ranks, step, true);
        put_side(process, ranks, step, false);
        PUT(process, WORLD, bytes, 0);
        simulated_end(process, (uint64_t)bytes, 500000, 1000000);
    }
}

static bool check(const rondo_call *call, int64_t ranks, uint64_t seen)
{
    bool same = call->args[1].value == ranks && call->args[4].value == ranks;
    for (int64_t peer = 0; same && peer < ranks; peer++)
        same = call->args[1].items[peer] == count_between(call->rank, peer, seen) &&
               call->args[4].items[peer] == count_between(peer, call->rank, seen);
    return same;
}

const struct simulated_job ALLTOALLV_JOB = {"alltoallv", run, check, NULL};
