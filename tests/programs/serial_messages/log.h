/* Shared by the programs that put a unique serial into each message, and log who sent and who received which. Each
 * thread writes the file log.RANK.THREAD, with a line "STEP SERIAL COMMUNICATOR" for each send, probe, completed
 * receive and collective of the kinds that identities_plugin.c prints. A "?" says that no trace can tell. */
#pragma once

#include "../check.h"

#include <mpi.h>
#include <stdbool.h>

/* A communicator, with a name on which its members agree. */
struct named {
    MPI_Comm comm;
    char name[32];
};

static int world_rank, world_size;
static _Thread_local FILE *log_file;
static _Thread_local long next_serial;
static _Thread_local bool is_unknown; /* the next lines get a "?" for their serial */

static inline void open_log(int thread)
{
    char path[32];
    MPI_Comm_rank(MPI_COMM_WORLD, &(int){0});
    snprintf(path, sizeof path, "log.%d.%d", world_rank, thread);
    CHECK((log_file = fopen(path, "w")) != NULL);
    next_serial = (world_rank * 10L + thread + 1) * 1000000000;
}

static inline void start_mpi(int threads)
{
    int provided;
    MPI_Init_thread(NULL, NULL, threads, &provided);
    CHECK(provided >= threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    open_log(0);
}

static inline void log_step(const char *step, long serial, const struct named *on)
{
    if (is_unknown)
        fprintf(log_file, "%s ? %s\n", step, on->name);
    else
        fprintf(log_file, "%s %ld %s\n", step, serial, on->name);
}

/* Fills in a payload that is about to be sent, and returns it. */
static inline long *stamp(long *payload, const struct named *on)
{
    log_step("sent", *payload = next_serial++, on);
    return payload;
}

/* All members give the same `serial`, which they give for no other collective on this communicator. */
static inline void log_collective(long serial, const struct named *on)
{
    if (is_unknown)
        fprintf(log_file, "collective ? %s\n", on->name);
    else
        fprintf(log_file, "collective %s/%ld %s\n", on->name, serial, on->name);
}

static inline void barrier(long serial, const struct named *on)
{
    MPI_Barrier(on->comm);
    log_collective(serial, on);
}
