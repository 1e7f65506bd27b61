#include "replay/replay_plugins.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

struct replay_plugins {
    struct live_plugins *live;
    rondo_error error;
    struct slice results; /* of this rank */
    int results_file;     /* an in-memory file to which the processes of a tree append their results */
};

struct result_header {
    uint64_t rank, size;
};

static void check(struct replay *replay, bool done)
{
    if (!done)
        replay_fail(replay, "%s", replay->process->plugins->error.message);
}

static void check_results_file(struct replay *replay, bool done)
{
    if (!done)
        replay_fail(replay, "cannot pass on the plugins' results: %s", strerror(errno));
}

void replay_plugins_load(struct replay *replay)
{
    if (replay->options.plugins.names[0] == NULL)
        return;
    struct replay_plugins *plugins = replay->process->plugins = ARENA_NEW(replay->arena, struct replay_plugins, 1);
    plugins->live = live_plugins_open(replay->trace, &replay->options.plugins, &plugins->error);
    check(replay, plugins->live != NULL);
    (void)fflush(NULL); /* otherwise each child would print the buffered output again */
    if (replay->has_mpi)
        return;
    plugins->results_file = memfd_create("rondo-plugins", MFD_CLOEXEC);
    check_results_file(replay, plugins->results_file >= 0 && fcntl(plugins->results_file, F_SETFL, O_APPEND) == 0);
}

void replay_plugins_begin_rank(struct replay *replay)
{
    if (replay->process->plugins != NULL)
        check(replay, live_plugins_begin_rank(replay->process->plugins->live, replay->rank));
}

struct events *replay_plugins_of_thread(struct replay *replay)
{
    if (replay->process->plugins == NULL)
        return NULL;
    struct events *thread = live_plugins_thread(replay->process->plugins->live, replay->thread);
    check(replay, thread != NULL);
    return thread;
}

void replay_plugins_report_call(struct replay *replay, struct events *thread, double seconds)
{
    check(replay, live_plugins_call(replay->process->plugins->live, thread, seconds));
}

void replay_plugins_end_rank(struct replay *replay)
{
    struct replay_plugins *plugins = replay->process->plugins;
    if (plugins == NULL)
        return;
    check(replay, live_plugins_end_rank(plugins->live, &plugins->results));
    struct result_header header = {(uint64_t)replay->rank, plugins->results.size};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)plugins->results.data, header.size}};
    if (!live_plugins_can_split(plugins->live))
        check(replay,
              live_plugins_merge(plugins->live, replay->rank, plugins->results) && live_plugins_end(plugins->live));
    else if (header.size > INT_MAX)
        replay_fail(replay, "the plugins' results are larger than 2 GB");
    else if (!replay->has_mpi)
        check_results_file(replay, writev(plugins->results_file, parts, 2) == (ssize_t)(sizeof header + header.size));
    (void)fflush(NULL);
}

static void merge_from_ranks(struct replay *replay, struct replay_plugins *plugins)
{
    struct buffer received = {.arena = replay->arena};
    check(replay, live_plugins_merge(plugins->live, 0, plugins->results));
    for (int rank = 1, size; rank < rondo_trace_info(replay->trace)->ranks; rank++) {
        MPI_Status status;
        PMPI_Probe(rank, 0, replay->comm, &status);
        PMPI_Get_count(&status, MPI_BYTE, &size);
        uint8_t *data = buffer_room(&received, (size_t)size);
        PMPI_Recv(data, size, MPI_BYTE, rank, 0, replay->comm, MPI_STATUS_IGNORE);
        check(replay, live_plugins_merge(plugins->live, rank, (struct slice){data, (size_t)size}));
    }
}

static void merge_from_file(struct replay *replay, struct replay_plugins *plugins)
{
    size_t ranks = (size_t)rondo_trace_info(replay->trace)->ranks;
    struct slice *results = ARENA_NEW(replay->arena, struct slice, ranks);
    size_t size = (size_t)lseek(plugins->results_file, 0, SEEK_END);
    const uint8_t *records = mmap(NULL, size, PROT_READ, MAP_SHARED, plugins->results_file, 0);
    check_results_file(replay, records != MAP_FAILED);
    for (struct input in = input_of(replay->arena, (struct slice){records, size}); in.at < in.end;) {
        struct result_header header;
        memcpy(&header, read_bytes(&in, sizeof header).data, sizeof header);
        results[header.rank] = read_bytes(&in, header.size);
    }
    for (size_t rank = 0; rank < ranks; rank++)
        check(replay, live_plugins_merge(plugins->live, (int64_t)rank, results[rank]));
}

void replay_plugins_end(struct replay *replay)
{
    struct replay_plugins *plugins = replay->process->plugins;
    if (plugins == NULL || !live_plugins_can_split(plugins->live))
        return;
    if (replay->has_mpi && replay->rank != 0) {
        PMPI_Ssend(plugins->results.data, (int)plugins->results.size, MPI_BYTE, 0, 0, replay->comm);
        return;
    }
    (replay->has_mpi ? merge_from_ranks : merge_from_file)(replay, plugins);
    check(replay, live_plugins_end(plugins->live));
}
