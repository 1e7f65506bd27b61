/* Runs the recorder and the tree of merges for many ranks in one process.
 *
 *     Usage: simulate stencil|alltoallv|formulas RANKS TRACE [SLOW_RANK]
 *
 * It writes the trace, checks some of its ranks, and prints its figures as JSON. The critical path is the processor
 * time of the slowest chain of an export, the merges above it and the encoding of the file. It leaves out the network.
 * The error is the greatest relative error in the seconds of a call site that holds 1% of the run. It is measured on
 * the slow rank, or on rank 0 if none is named. */
#include "jobs.h"

#include "format/container.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { CHECKED_RANKS = 101, MOST_FUNCTIONS = 32 };

static const struct job_clock CLOCK = {0, 6e7, 0, 0};

struct simulation {
    const struct simulated_job *job;
    int64_t ranks, slow_rank;
    bool has_slow_rank;
    double slow_seconds[SIMULATED_SITES], error;
    uint64_t calls;
    double work;
};

struct subtree {
    struct blob bundle;
    double path;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double work_since(struct simulation *simulation, double start)
{
    double seconds = now() - start;
    simulation->work += seconds;
    return seconds;
}

/* Returns the calls of a rank's second thread, and adds them to the bundle unless that is NULL. */
static uint64_t add_thread(const struct simulation *simulation, int64_t rank, struct blob *bundle)
{
    if (simulation->job->run_thread == NULL)
        return 0;
    struct simulated_process process;
    simulated_open(&process, rank);
    process.stream.state->thread = 1;
    simulation->job->run_thread(&process, simulation->ranks);
    uint64_t calls = process.stream.state->order.calls;
    if (calls > 0 && bundle != NULL)
        *bundle = bundle_join(*bundle, bundle_of_stream(&process.stream.arena, CLOCK));
    stream_close(&process.stream);
    return calls;
}

static struct subtree run_rank(struct simulation *simulation, int64_t rank)
{
    struct simulated_process process;
    simulated_open(&process, rank);
    process.is_slow = simulation->has_slow_rank && rank == simulation->slow_rank;
    simulation->job->run(&process, simulation->ranks);
    if (rank == simulation->slow_rank)
        memcpy(simulation->slow_seconds, process.seconds, sizeof process.seconds);
    simulation->calls += process.stream.state->order.calls;
    double start = now();
    struct subtree leaf = {bundle_of_stream(&process.stream.arena, CLOCK), 0};
    leaf.path = work_since(simulation, start);
    stream_close(&process.stream);
    simulation->calls += add_thread(simulation, rank, &leaf.bundle);
    return leaf;
}

/* The tree of MPI_Finalize over `width` ranks, a power of two. */
static struct subtree run_ranks(struct simulation *simulation, int64_t first, int64_t width)
{
    while (width > 1 && first + width / 2 >= simulation->ranks)
        width /= 2;
    if (width == 1)
        return run_rank(simulation, first);
    struct subtree left = run_ranks(simulation, first, width / 2);
    struct subtree right = run_ranks(simulation, first + width / 2, width / 2);
    double start = now();
    struct subtree both = {bundle_join(left.bundle, right.bundle), left.path > right.path ? left.path : right.path};
    both.path += work_since(simulation, start);
    return both;
}

static uint64_t calls_of_rank(const struct simulation *simulation, int64_t rank)
{
    struct simulated_process process;
    simulated_open(&process, rank);
    simulation->job->run(&process, simulation->ranks);
    uint64_t calls = process.stream.state->order.calls;
    stream_close(&process.stream);
    return calls + add_thread(simulation, rank, NULL);
}

static void check_rank(const struct simulation *simulation, rondo_cursor *cursor, int64_t rank)
{
    uint64_t seen[MOST_FUNCTIONS] = {0}, calls = 0;
    rondo_cursor_seek(cursor, rank);
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL; calls++)
        if (call->rank != rank || !simulation->job->check(call, simulation->ranks, seen[call->function->index]++))
            give_up("a call came back changed");
    if (calls != calls_of_rank(simulation, rank))
        give_up("a rank came back with another number of calls");
}

static void note_error(const rondo_total *total, void *data)
{
    struct simulation *simulation = data;
    double seconds = simulation->slow_seconds[simulated_site_at(total->site->frames[0].offset)];
    if (seconds >= 0.01 * CLOCK.job_length / 1e9)
        simulation->error = fmax(simulation->error, fabs(total->seconds / seconds - 1));
}

/* Returns the bytes of the calls. */
static uint64_t check_trace(struct simulation *simulation, const char *path)
{
    rondo_error error;
    rondo_trace *trace = rondo_open(path, &error);
    rondo_cursor *cursor = trace == NULL ? NULL : rondo_cursor_open(trace, &error);
    if (cursor == NULL)
        give_up(error.message);
    rondo_info info = *rondo_trace_info(trace);
    if (info.calls != simulation->calls || !info.complete)
        give_up("the trace lacks calls");
    check_rank(simulation, cursor, 0);
    check_rank(simulation, cursor, simulation->ranks - 1);
    for (uint64_t i = 2; i < CHECKED_RANKS; i++)
        check_rank(simulation, cursor, (int64_t)(hash_pair(i, 0) % (uint64_t)simulation->ranks));
    if (!rondo_cursor_totals(cursor, simulation->slow_rank, note_error, simulation))
        give_up("the slow rank cannot be read");
    rondo_cursor_close(cursor);
    rondo_close(trace);
    return info.bytes_calls;
}

static void save(struct blob file, const char *path)
{
    FILE *out = fopen(path, "wb");
    if (file.data == NULL || out == NULL || fwrite(file.data, 1, file.size, out) != file.size || fclose(out) != 0)
        give_up(file.data == NULL ? "the merge failed" : "cannot write the trace");
}

int main(int argc, char **argv)
{
    const struct simulated_job *const jobs[] = {&STENCIL_JOB, &ALLTOALLV_JOB, &FORMULAS_JOB};
    struct simulation simulation = {.ranks = argc == 4 || argc == 5 ? strtoll(argv[2], NULL, 10) : 0,
                                    .slow_rank = argc == 5 ? strtoll(argv[4], NULL, 10) : 0,
                                    .has_slow_rank = argc == 5};
    for (size_t j = 0; argc >= 4 && j < COUNT_OF(jobs); j++)
        simulation.job = strcmp(argv[1], jobs[j]->name) == 0 ? jobs[j] : simulation.job;
    if (simulation.job == NULL || simulation.ranks < 1 || simulation.ranks > INT32_MAX)
        give_up("usage: simulate stencil|alltoallv|formulas RANKS TRACE [SLOW_RANK]");

    struct subtree all = run_ranks(&simulation, 0, (int64_t)1 << 31);
    struct job job = {
        (uint64_t)simulation.ranks, true, 0, (uint64_t)CLOCK.job_length, argv[1], "", "", "", .is_tree = false};
    double start = now();
    struct blob file = container_encode(&job, all.bundle);
    all.path += work_since(&simulation, start);
    save(file, argv[3]);
    uint64_t bytes_calls = check_trace(&simulation, argv[3]);
    printf("{\"calls\": %llu, \"bytes\": %zu, \"bytes_calls\": %llu, \"path_seconds\": %.6f, \"work_seconds\": %.6f, "
           "\"error\": %.4f}\n",
           (unsigned long long)simulation.calls, file.size, (unsigned long long)bytes_calls, all.path, simulation.work,
           simulation.error);
    return 0;
}
