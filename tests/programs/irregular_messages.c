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

int main(int argc, char **argv)
{
    int rank;
    char path[4096];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(argc == 4);
    uint64_t common = 1, own = 2 + (uint64_t)(rank * atoi(argv[2]));
    CHECK(snprintf(path, sizeof path, "%s/data.%d", argv[3], rank) > 0);
    int fd = open(path, O_CREAT | O_WRONLY, 0644);
    CHECK(fd >= 0);
    off_t offset = 0, stride = 1, length = 0;
    for (int round = atoi(argv[1]); round > 0; round--) {
        exchange(&own, rank);
        MPI_Send(out, SIZES[random_below(&common, 8)], MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        stride = random_below(&own, 8) == 0 ? 1 + random_below(&own, 50) : stride;
        CHECK(ftruncate(fd, length += stride) == 0);
        CHECK(pwrite(fd, out, 1, offset += 2 + random_below(&own, 40)) == 1);
    }
    CHECK(close(fd) == 0);
    return MPI_Finalize();
}
