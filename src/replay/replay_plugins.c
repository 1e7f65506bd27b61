#include "replay/replay_plugins.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

struct onlookers {
    struct watch *watch;
    rondo_error error;
    struct slice results; /* of this rank */
    int mailbox;          /* a file to which the processes of a tree append theirs */
};

struct envelope {
    uint64_t rank, size;
};

static void check(struct replay *replay, bool done)
{
    if (!done)
        replay_fail(replay, "%s", replay->process->onlookers->error.message);
}

static void check_mailbox(struct replay *replay, bool done)
{
    if (!done)
        replay_fail(replay, "cannot pass on the plugins' results: %s", strerror(errno));
}

void onlookers_load(struct replay *replay)
{
    if (replay->options.plugins.names[0] == NULL)
        return;
    struct onlookers *onlookers = replay->process->onlookers = ARENA_NEW(replay->arena, struct onlookers, 1);
    onlookers->watch = watch_open(replay->trace, &replay->options.plugins, &onlookers->error);
    check(replay, onlookers->watch != NULL);
    (void)fflush(NULL); /* or each child would write it again */
    if (replay->has_mpi)
        return;
    onlookers->mailbox = memfd_create("rondo-plugins", MFD_CLOEXEC);
    check_mailbox(replay, onlookers->mailbox >= 0 && fcntl(onlookers->mailbox, F_SETFL, O_APPEND) == 0);
}

void onlookers_begin_rank(struct replay *replay)
{
    if (replay->process->onlookers != NULL)
        check(replay, watch_begin_rank(replay->process->onlookers->watch, replay->rank));
}

struct events *onlookers_of_thread(struct replay *replay)
{
    if (replay->process->onlookers == NULL)
        return NULL;
    struct events *thread = watch_thread(replay->process->onlookers->watch, replay->thread);
    check(replay, thread != NULL);
    return thread;
}

void onlookers_tell(struct replay *replay, struct events *thread, double seconds)
{
    check(replay, watch_call(replay->process->onlookers->watch, thread, seconds));
}

void onlookers_end_rank(struct replay *replay)
{
    struct onlookers *onlookers = replay->process->onlookers;
    if (onlookers == NULL)
        return;
    check(replay, watch_end_rank(onlookers->watch, &onlookers->results));
    struct envelope envelope = {(uint64_t)replay->rank, onlookers->results.size};
    struct iovec letter[] = {{&envelope, sizeof envelope}, {(void *)onlookers->results.data, envelope.size}};
    if (!watch_can_split(onlookers->watch))
        check(replay, watch_merge(onlookers->watch, replay->rank, onlookers->results) && watch_end(onlookers->watch));
    else if (envelope.size > INT_MAX)
        replay_fail(replay, "the plugins' results are larger than 2 GB");
    else if (!replay->has_mpi)
        check_mailbox(replay, writev(onlookers->mailbox, letter, 2) == (ssize_t)(sizeof envelope + envelope.size));
    (void)fflush(NULL);
}

static void merge_from_ranks(struct replay *replay, struct onlookers *onlookers)
{
    struct buffer received = {.arena = replay->arena};
    check(replay, watch_merge(onlookers->watch, 0, onlookers->results));
    for (int rank = 1, size; rank < rondo_trace_info(replay->trace)->ranks; rank++) {
        MPI_Status status;
        PMPI_Probe(rank, 0, replay->comm, &status);
        PMPI_Get_count(&status, MPI_BYTE, &size);
        uint8_t *data = buffer_room(&received, (size_t)size);
        PMPI_Recv(data, size, MPI_BYTE, rank, 0, replay->comm, MPI_STATUS_IGNORE);
        check(replay, watch_merge(onlookers->watch, rank, (struct slice){data, (size_t)size}));
    }
}

static void merge_from_mailbox(struct replay *replay, struct onlookers *onlookers)
{
    size_t ranks = (size_t)rondo_trace_info(replay->trace)->ranks;
    struct slice *results = ARENA_NEW(replay->arena, struct slice, ranks);
    size_t size = (size_t)lseek(onlookers->mailbox, 0, SEEK_END);
    const uint8_t *letters = mmap(NULL, size, PROT_READ, MAP_SHARED, onlookers->mailbox, 0);
    check_mailbox(replay, letters != MAP_FAILED);
    for (struct input in = input_of(replay->arena, (struct slice){letters, size}); in.at < in.end;) {
        struct envelope envelope;
        memcpy(&envelope, read_bytes(&in, sizeof envelope).data, sizeof envelope);
        results[envelope.rank] = read_bytes(&in, envelope.size);
    }
    for (size_t rank = 0; rank < ranks; rank++)
        check(replay, watch_merge(onlookers->watch, (int64_t)rank, results[rank]));
}

void onlookers_end(struct replay *replay)
{
    struct onlookers *onlookers = replay->process->onlookers;
    if (onlookers == NULL || !watch_can_split(onlookers->watch))
        return;
    if (replay->has_mpi && replay->rank != 0) {
        PMPI_Ssend(onlookers->results.data, (int)onlookers->results.size, MPI_BYTE, 0, 0, replay->comm);
        return;
    }
    (replay->has_mpi ? merge_from_ranks : merge_from_mailbox)(replay, onlookers);
    check(replay, watch_end(onlookers->watch));
}
