/* Plants for the rules about waiting and MPI. The ranks sleep in place of computing, so that more ranks than cores do
 * not delay each other. A line ends in the plant's name if it waits, and in "from" or "to" and the name if it is a call
 * around the work at fault. Each rank writes its own account of its seconds to out/account.RANK. */
#include "bottleneck.h"

#include <fcntl.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { STEPS = 12, LATE_RANK = 1, UNIT_MS = 10 };

static struct {
    double work, waiting;
} account;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void work(double units)
{
    double start = now();
    usleep((useconds_t)(units * UNIT_MS * 1000));
    account.work += now() - start;
}

/* For a call that moves so little that all its time is waiting. */
#define WAITS(call) (account.waiting -= now(), (call), account.waiting += now())

/* The faulty job gives all ranks together as much work as the healthy one. */
static double share_of(const struct job *job, int busy_rank)
{
    return !job->is_faulty ? 1 + 4.0 / job->ranks : job->rank == busy_rank ? 5 : 1;
}

static void load_imbalance(const struct job *job)
{
    for (int step = 0; step < STEPS; step++) {
        WAITS(MPI_Bcast(job->data, 8, MPI_BYTE, 0, MPI_COMM_WORLD)); /* from load-imbalance */
        work(share_of(job, LATE_RANK));
        WAITS(MPI_Allreduce(MPI_IN_PLACE, job->data, 8, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD)); /* load-imbalance */
        work(1);
    }
}

static void halo_imbalance(const struct job *job)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int step = 0; step < 2 * STEPS; step++) {
        work(share_of(job, LATE_RANK));
        MPI_Irecv(job->data, KIB, MPI_DOUBLE, (job->rank + 1) % job->ranks, 0, MPI_COMM_WORLD, requests); /* to halo */
        MPI_Isend(job->data + MIB, KIB, MPI_DOUBLE, (job->rank + job->ranks - 1) % job->ranks, 0, MPI_COMM_WORLD,
                  requests + 1);
        WAITS(MPI_Waitall(2, requests, statuses)); /* halo */
    }
}

static void nonblocking_imbalance(const struct job *job)
{
    MPI_Request request;
    for (int step = 0; step < STEPS; step++) {
        work(share_of(job, LATE_RANK));
        MPI_Ibarrier(MPI_COMM_WORLD, &request);       /* to nonblocking */
        WAITS(MPI_Wait(&request, MPI_STATUS_IGNORE)); /* nonblocking */
    }
}

/* A write takes time of its own, so here the waiting is the time until the last rank enters a call. */
static void late_to_write(const struct job *job)
{
    enum { OPEN = STEPS, CLOSE, CALLS };
    double entered[CALLS], last[CALLS];
    MPI_File file;
    entered[OPEN] = now();
    MPI_File_open(MPI_COMM_WORLD, "out/all.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (int step = 0; step < STEPS; step++) {
        MPI_Offset at = (MPI_Offset)step * job->ranks + job->rank;
        work(share_of(job, LATE_RANK));
        entered[step] = now();
        MPI_File_write_at_all(file, at, job->data, 1, MPI_BYTE, MPI_STATUS_IGNORE); /* collective-io */
    }
    entered[CLOSE] = now();
    MPI_File_close(&file);
    WAITS(MPI_Allreduce(entered, last, CALLS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
    for (int call = 0; call < CALLS; call++)
        account.waiting += last[call] - entered[call];
}

static void changing_imbalance(const struct job *job)
{
    for (int step = 0; step < STEPS; step++) {
        work(share_of(job, step % job->ranks));
        WAITS(MPI_Barrier(MPI_COMM_WORLD)); /* changing */
    }
}

/* Each rank computes equally long in sum. */
static void two_phases(const struct job *job)
{
    for (int step = 0; step < STEPS; step++) {
        work(share_of(job, LATE_RANK) * 1.5);
        WAITS(MPI_Barrier(MPI_COMM_WORLD)); /* two-phases */
        work(share_of(job, 0));
        WAITS(MPI_Allreduce(MPI_IN_PLACE, job->data, 8, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD));
    }
}

/* Only one other rank ever waits for the late one directly. */
static void split_groups(const struct job *job)
{
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, job->rank / 2, 0, &pair);
    for (int step = 1; step <= STEPS; step++) {
        work(share_of(job, LATE_RANK));
        WAITS(MPI_Allreduce(MPI_IN_PLACE, job->data, 8, MPI_BYTE, MPI_BOR, pair)); /* to groups */
        if (step % 6 == 0)
            WAITS(MPI_Barrier(MPI_COMM_WORLD)); /* groups */
    }
    MPI_Comm_free(&pair);
}

/* It is faulty only if its ranks poll on one core. */
static void stalled_mpi(const struct job *job)
{
    for (int step = 0; step < (job->is_faulty ? 300 : 1); step++)
        WAITS(MPI_Barrier(MPI_COMM_WORLD)); /* stalled */
    work(STEPS);
}

static void uneven_end(const struct job *job)
{
    work(STEPS * share_of(job, LATE_RANK));
}

static void serial_section(const struct job *job)
{
    for (int step = 0; step < STEPS; step++) {
        work(2);
        WAITS(MPI_Barrier(MPI_COMM_WORLD)); /* from serial-section */
        if (!job->is_faulty || job->rank == LATE_RANK)
            work(job->is_faulty ? 8 : 8.0 / job->ranks);
        WAITS(MPI_Bcast(job->data, 8, MPI_BYTE, LATE_RANK, MPI_COMM_WORLD)); /* serial-section */
    }
}

/* The receivers never find their message there, so no call of their line shows what a receive costs. */
static void late_sender(const struct job *job)
{
    for (int step = 0; step < STEPS; step++) {
        if (job->rank == LATE_RANK) {
            work(job->is_faulty ? 4 : 0);
            for (int to = (LATE_RANK + 1) % job->ranks; to != LATE_RANK; to = (to + 1) % job->ranks)
                MPI_Send(job->data, 8, MPI_BYTE, to, 0, MPI_COMM_WORLD); /* to late-sender */
            work(job->is_faulty ? 0 : 4);
        } else {
            WAITS(MPI_Recv(job->data, 8, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)); /* late-sender */
            work(job->is_faulty ? 1 : 4);
        }
    }
}

/* Rank 1 sends to 2, 2 to 3, and so on round to 0. Only the first is slow, and the second works more than the rest. */
static void chain(const struct job *job)
{
    int place = (job->rank + job->ranks - LATE_RANK) % job->ranks;
    for (int step = 0; step < 5 * STEPS; step++) {
        if (place > 0)
            WAITS(MPI_Recv(job->data, 8, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)); /* chain */
        work(!job->is_faulty ? 1 : place == 0 ? 2 : place == 1 ? 1 : 0.25);
        if (place + 1 < job->ranks)
            MPI_Send(job->data, 8, MPI_BYTE, (job->rank + 1) % job->ranks, 0, MPI_COMM_WORLD); /* to chain */
    }
}

/* The same chain, but its second rank sleeps between polls until its message comes. */
static void polled_chain(const struct job *job)
{
    int place = (job->rank + job->ranks - LATE_RANK) % job->ranks;
    for (int step = 0; step < 2 * STEPS; step++) {
        for (int is_there = place != 1; !is_there; work(0.05))
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
        if (place > 0)
            MPI_Recv(job->data, 8, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work(place == 0 ? 4 : 0.25);
        if (place + 1 < job->ranks)
            MPI_Send(job->data, 8, MPI_BYTE, (job->rank + 1) % job->ranks, 0, MPI_COMM_WORLD);
    }
}

static void late_receiver(const struct job *job)
{
    MPI_Status status;
    for (int step = 0; step < STEPS; step++) {
        work(job->is_faulty && job->rank != LATE_RANK ? 1 : 4);
        if (job->rank != LATE_RANK)
            WAITS(MPI_Ssend(job->data, 8, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD)); /* late-receiver */
        for (int other = 1; other < job->ranks && job->rank == LATE_RANK; other++)
            MPI_Recv(job->data, 8, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status); /* to late-receiver */
    }
}

static void busy_polling(const struct job *job)
{
    MPI_Request request;
    for (int step = 0, is_done; step < STEPS; step++) {
        if (job->rank == LATE_RANK) {
            work(3);
            MPI_Send(job->data, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD); /* to busy-polling */
            continue;
        }
        MPI_Irecv(job->data, 8, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD, &request);
        account.waiting -= job->is_faulty ? now() : 0;
        do {
            if (!job->is_faulty)
                work(0.1);
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE); /* busy-polling */
        } while (!is_done);
        account.waiting += job->is_faulty ? now() : 0;
    }
}

static void small_messages(const struct job *job)
{
    enum { VALUES = 50000 };
    int count = job->is_faulty ? 1 : VALUES, other = job->rank ^ 1;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Status status;
    for (int step = 0; step < STEPS; step++) {
        work(2);
        for (int done = 0; done < VALUES; done += count)
            MPI_Sendrecv_replace(job->data, count, MPI_INT, other, 0, other, 0, world, &status); /* small-messages */
    }
}

static void datatype_churn(const struct job *job)
{
    enum { BLOCKS = 500, USES = 40000 };
    static int lengths[BLOCKS], offsets[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        lengths[i] = 1 + i % 3;
        offsets[i] = 4 * i;
    }
    MPI_Datatype type;
    work(2 * STEPS);
    for (int use = 0; use < (job->is_faulty ? USES : 1); use++) {
        MPI_Type_indexed(BLOCKS, lengths, offsets, MPI_INT, &type); /* datatype-churn */
        MPI_Type_commit(&type);
        MPI_Type_free(&type);
    }
}

static void communicator_churn(const struct job *job)
{
    MPI_Comm copy;
    work(2 * STEPS);
    for (int use = 0; use < (job->is_faulty ? 30000 : 1); use++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* handle-churn */
        MPI_Comm_free(&copy);
    }
}

/* The faulty rank keeps the lock while it works. The barrier makes the others come to it just then. */
static void lock_wait(const struct job *job)
{
    int fd = open("out/locked", O_CREAT | O_WRONLY, 0600);
    bool keeps_it = job->is_faulty && job->rank == LATE_RANK;
    for (int step = 0; step < STEPS; step++) {
        if (keeps_it)
            CHECK(flock(fd, LOCK_EX) == 0);
        WAITS(MPI_Barrier(MPI_COMM_WORLD)); /* from lock-wait */
        work(keeps_it || !job->is_faulty ? 4 : 0);
        if (!keeps_it)
            WAITS(flock(fd, LOCK_EX));                        /* lock-wait */
        CHECK(pwrite(fd, job->data, 8, 8L * job->rank) == 8); /* to lock-wait */
        CHECK(flock(fd, LOCK_UN) == 0);
        WAITS(MPI_Barrier(MPI_COMM_WORLD));
    }
}

static void funnelled_io(const struct job *job)
{
    enum { PIECE = ROOM / 2 };
    int fd = open("out/all.dat", O_CREAT | O_WRONLY, 0600);
    for (off_t first = 0; first < 16L * job->ranks; first += job->ranks) {
        if (!job->is_faulty)
            CHECK(pwrite(fd, job->data, PIECE, (first + job->rank) * PIECE) == PIECE);
        else if (job->rank != LATE_RANK)
            MPI_Send(job->data, PIECE, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD); /* funnelled-io */
        for (int rank = 0; job->is_faulty && job->rank == LATE_RANK && rank < job->ranks; rank++) {
            if (rank != LATE_RANK)
                MPI_Recv(job->data, PIECE, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK(pwrite(fd, job->data, PIECE, (first + rank) * PIECE) == PIECE);
        }
    }
}

static void gathered_io(const struct job *job)
{
    int fd = open("out/all.dat", O_CREAT | O_WRONLY, 0600), piece = ROOM / job->ranks;
    for (off_t step = 0; step < 32; step++) {
        char *own = job->rank == 0 ? MPI_IN_PLACE : job->data;
        if (job->is_faulty)
            MPI_Gather(own, piece, MPI_BYTE, job->data, piece, MPI_BYTE, 0, MPI_COMM_WORLD); /* gathered */
        if (!job->is_faulty || job->rank == 0)
            CHECK(pwrite(fd, job->data, job->is_faulty ? ROOM : piece, step * ROOM + (off_t)job->rank * piece) > 0);
    }
}

/* Rank 0 only hands out work, so its waiting is no fault in either form. */
static void task_farm(const struct job *job)
{
    MPI_Status status;
    for (int task = 0; job->rank == 0 && task < STEPS * (job->ranks - 1); task++) {
        WAITS(MPI_Recv(job->data, 8, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status));
        MPI_Send(job->data, 8, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
    for (int task = 0; job->rank > 0 && task < STEPS; task++) {
        work(4);
        WAITS(MPI_Sendrecv_replace(job->data, 8, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_WORLD, &status));
    }
}

static const struct plant PLANTS[] = {{"load-imbalance", load_imbalance},
                                      {"halo", halo_imbalance},
                                      {"nonblocking", nonblocking_imbalance},
                                      {"collective-io", late_to_write},
                                      {"changing", changing_imbalance},
                                      {"two-phases", two_phases},
                                      {"groups", split_groups},
                                      {"gathered", gathered_io},
                                      {"stalled", stalled_mpi},
                                      {"uneven-end", uneven_end},
                                      {"serial-section", serial_section},
                                      {"late-sender", late_sender},
                                      {"chain", chain},
                                      {"polled-chain", polled_chain},
                                      {"late-receiver", late_receiver},
                                      {"busy-polling", busy_polling},
                                      {"small-messages", small_messages},
                                      {"datatype-churn", datatype_churn},
                                      {"handle-churn", communicator_churn},
                                      {"lock-wait", lock_wait},
                                      {"funnelled-io", funnelled_io},
                                      {"task-farm", task_farm},
                                      {NULL, NULL}};

/* The ranks' clocks are one machine's, so the tests can tell from `end` how long each waits in MPI_Finalize. */
static void write_account(const struct job *job)
{
    char path[64];
    snprintf(path, sizeof path, "out/account.%d", job->rank);
    FILE *file = fopen(path, "w");
    CHECK(file != NULL);
    fprintf(file, "{\"work\": %.6f, \"waiting\": %.6f, \"end\": %.6f}\n", account.work, account.waiting, now());
    CHECK(fclose(file) == 0);
}

int main(int argc, char **argv)
{
    return run_plant(argc, argv, PLANTS, write_account);
}
