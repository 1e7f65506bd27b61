/* Measures the cost of the calls of percall.c in a way that tolerates a noisy machine.
 * Usage: percall_interleaved MODE CALLS FILE THREADS
 *
 * It alternates three short loops, called turns: the traced calls, the same calls through an entry point that
 * tracers do not wrap, and two reads of the cycle counter. Prints the nanoseconds per iteration of each, as means
 * over the threads. */
#include "random.h"
#include "timing.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TURN = 2000, MOST_THREADS = 8 };
enum way { WATCHED, UNWATCHED, CLOCK_ONLY, WAYS };

size_t unwatched_fwrite(const void *data, size_t size, size_t count, FILE *stream) __asm__("_IO_fwrite");
ssize_t unwatched_pwrite(int fd, const void *data, size_t size, off_t offset) __asm__("__pwrite64");

struct lane {
    bool is_watched;
    int fd;
    FILE *stream;
    uint64_t state;
};

struct worker {
    pthread_t thread;
    int number;
    double seconds[WAYS];
};

static char payload[64];
static void (*take_turn)(struct lane *lane);
static const char *file;
static long turns;

static void check(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void write_at(const struct lane *lane, size_t size, off_t offset)
{
    long written =
        lane->is_watched ? pwrite(lane->fd, payload, size, offset) : unwatched_pwrite(lane->fd, payload, size, offset);
    check(written == (long)size, "pwrite");
}

static void strided_turn(struct lane *lane)
{
    for (int i = 0; i < TURN; i++)
        write_at(lane, 8, (off_t)lane->state++ * 16);
}

static void random_turn(struct lane *lane)
{
    for (int i = 0; i < TURN; i++) {
        off_t offset = (off_t)(next_random(&lane->state) % (1 << 20));
        write_at(lane, 1 + next_random(&lane->state) % 64, offset);
    }
}

static void stream_turn(struct lane *lane)
{
    for (int i = 0; i < TURN; i++)
        check((lane->is_watched ? fwrite(payload, 8, 1, lane->stream)
                                : unwatched_fwrite(payload, 8, 1, lane->stream)) == 1,
              "fwrite");
}

/* MPI has no untraced entry point, since tracers also wrap the PMPI names. */
static void mpi_turn(struct lane *lane)
{
    for (int i = 0; lane->is_watched && i < TURN; i += 2) {
        MPI_Send(payload, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_COMM_WORLD);
        MPI_Recv(payload, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static struct lane open_lane(int thread, enum way way)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s.%d.%d", file, thread, way);
    struct lane lane = {way == WATCHED, open(path, O_CREAT | O_WRONLY | O_TRUNC, 0644), NULL, 0};
    lane.stream = fopen(path, "r+");
    check(lane.fd >= 0 && lane.stream != NULL, path);
    return lane;
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct lane lanes[] = {open_lane(worker->number, WATCHED), open_lane(worker->number, UNWATCHED)};
    for (long turn = 0; turn < turns * WAYS; turn++) {
        double start = now();
        if (turn % WAYS == CLOCK_ONLY)
            read_counter_pairs(TURN);
        else
            take_turn(&lanes[turn % WAYS]);
        worker->seconds[turn % WAYS] += now() - start;
    }
    for (enum way way = WATCHED; way <= UNWATCHED; way++)
        check(fclose(lanes[way].stream) == 0 && close(lanes[way].fd) == 0, "close");
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*turn)(struct lane *);
    } MODES[] = {{"pwrite", strided_turn}, {"random", random_turn}, {"fwrite", stream_turn}, {"mpi", mpi_turn}};
    for (size_t m = 0; argc == 5 && m < sizeof MODES / sizeof *MODES; m++)
        take_turn = strcmp(argv[1], MODES[m].name) == 0 ? MODES[m].turn : take_turn;
    int threads = take_turn == NULL ? 0 : (int)strtol(argv[4], NULL, 10), provided;
    if (threads < 1 || threads > MOST_THREADS || (turns = strtol(argv[2], NULL, 10) / TURN) < 1) {
        (void)fprintf(stderr, "usage: percall_interleaved pwrite|random|fwrite|mpi CALLS FILE THREADS\n");
        return 2;
    }
    file = argv[3];
    if (threads > 1)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(&argc, &argv);

    struct worker workers[MOST_THREADS] = {{0}};
    for (int t = 1; t < threads; t++) {
        workers[t].number = t;
        check(pthread_create(&workers[t].thread, NULL, work, &workers[t]) == 0, "pthread_create");
    }
    work(&workers[0]);
    for (int t = 1; t < threads; t++)
        pthread_join(workers[t].thread, NULL);
    for (enum way way = 0; way < WAYS; way++) {
        double seconds = 0;
        for (int t = 0; t < threads; t++)
            seconds += workers[t].seconds[way];
        printf("%.2f%c", seconds * 1e9 / (double)(turns * TURN * threads), way + 1 < WAYS ? ' ' : '\n');
    }
    MPI_Finalize();
    return 0;
}
