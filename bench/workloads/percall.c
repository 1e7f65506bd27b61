/* Cost of one traced call. Usage: percall MODE CALLS FILE
 * Prints "MODE <nanoseconds per call>"; a tracer's overhead is the traced figure minus the plain one.
 * MODE: pwrite (strided offsets), random (random offsets and sizes), fwrite, mpi (Send/Recv to MPI_PROC_NULL). */
#include "random.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char payload[64];

static void check(int ok, const char *what)
{
    if (!ok) {
        perror(what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc != 4) {
        fprintf(stderr, "usage: percall pwrite|random|fwrite|mpi CALLS FILE\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    const char *mode = argv[1];
    long calls = strtol(argv[2], NULL, 10);
    int fd = open(argv[3], O_CREAT | O_WRONLY | O_TRUNC, 0644);
    FILE *stream = fopen(argv[3], "r+");
    check(fd >= 0 && stream != NULL, argv[3]);
    uint64_t state = 1;

    double start = MPI_Wtime();
    if (strcmp(mode, "pwrite") == 0) {
        for (long i = 0; i < calls; i++)
            check(pwrite(fd, payload, 8, i * 16) == 8, "pwrite");
    } else if (strcmp(mode, "random") == 0) {
        for (long i = 0; i < calls; i++) { /* 20 + 6 bits of entropy a call */
            off_t offset = (off_t)(next_random(&state) % (1 << 20));
            size_t size = 1 + next_random(&state) % 64;
            check(pwrite(fd, payload, size, offset) == (ssize_t)size, "pwrite");
        }
    } else if (strcmp(mode, "fwrite") == 0) {
        for (long i = 0; i < calls; i++)
            check(fwrite(payload, 8, 1, stream) == 1, "fwrite");
    } else {
        for (long i = 0; i < calls; i += 2) {
            MPI_Send(payload, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_COMM_WORLD);
            MPI_Recv(payload, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    double seconds = MPI_Wtime() - start;

    fclose(stream);
    close(fd);
    printf("%s %.1f\n", mode, seconds * 1e9 / (double)calls);
    MPI_Finalize();
    return 0;
}
