/* Each rank sends itself messages of irregular sizes and completes them in an irregular order, and writes a file at
 * irregular offsets. One series of sizes is the same on all ranks, and the others differ if SEEDS_DIFFER is 1.
 * Usage: irregular_messages ROUNDS SEEDS_DIFFER DIRECTORY */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_MESSAGES = 7, LARGEST = 1031 };

static const int SIZES[] = {8, 100, 1031, 496, 777, 65, 123, 3};
static char in[MOST_MESSAGES][LARGEST], out[LARGEST];

static int random_below(uint64_t *state, int limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (unsigned)limit);
}

static void exchange(uint64_t *own, int rank)
{
    MPI_Request requests[MOST_MESSAGES];
    int count = 1 + random_below(own, MOST_MESSAGES), tags[MOST_MESSAGES], index;
    for (int i = 0; i < count; i++)
        MPI_Irecv(in[i], LARGEST, MPI_CHAR, rank, tags[i] = i, MPI_COMM_WORLD, &requests[i]);
    for (int left = count; left > 0; left--) {
        int pick = random_below(own, left);
        MPI_Send(out, SIZES[random_below(own, 8)], MPI_CHAR, rank, tags[pick], MPI_COMM_WORLD);
        tags[pick] = tags[left - 1];
        MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
    }
}

/* Sends nothing, with sizes and tags that depend on the ones before, on the round, or on an earlier round. */
static void send_with_history(uint64_t *own, int round)
{
    static int latest, earlier, kept[23];
    int next = (latest + 2 * (random_below(own, 8) == 0) + (earlier < latest ? 3 : 1)) % 7;
    earlier = latest;
    latest = next;
    kept[random_below(own, 16) == 0 ? random_below(own, 22) : 22] = random_below(own, LARGEST);
    MPI_Send(out, SIZES[latest], MPI_CHAR, MPI_PROC_NULL, kept[round % 22], MPI_COMM_WORLD);
    int size = random_below(own, 2 << random_below(own, 10)), tag = round % 6 < 3 ? 99 : random_below(own, 16);
    MPI_Send(out, size, MPI_CHAR, MPI_PROC_NULL, tag, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    char path[4096];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(argc == 4);
    uint64_t common = 1, own = 2 + (uint64_t)(rank * (int)strtol(argv[2], NULL, 10));
    CHECK(snprintf(path, sizeof path, "%s/data.%d", argv[3], rank) > 0);
    int fd = open(path, O_CREAT | O_WRONLY, 0644);
    CHECK(fd >= 0);
    off_t offset = 0, stride = 1, length = 0;
    for (int round = (int)strtol(argv[1], NULL, 10); round > 0; round--) {
        exchange(&own, rank);
        send_with_history(&own, round);
        MPI_Send(out, SIZES[random_below(&common, 8)], MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        stride = random_below(&own, 8) == 0 ? 1 + random_below(&own, 50) : stride;
        CHECK(ftruncate(fd, length += stride) == 0);
        CHECK(pwrite(fd, out, 1, offset += 2 + random_below(&own, 40)) == 1);
    }
    CHECK(close(fd) == 0);
    return MPI_Finalize();
}
