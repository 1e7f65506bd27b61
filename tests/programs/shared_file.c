/* The ranks take turns in one file, in pieces that are no multiple of a block. Each then writes a header, and
 * makes two reads, which overlap only on the ranks from 7 on. Usage: shared_file FILE */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

enum { PIECE = 4608, SEGMENTS = 20, PIECES = 50 };

int main(int argc, char **argv)
{
    static char data[PIECE];
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int fd = open(argv[1], O_RDWR | O_CREAT, 0644);
    CHECK(ftruncate(fd, (off_t)SEGMENTS * ranks * PIECES * PIECE) == 0);
    for (off_t segment = 0; segment < SEGMENTS; segment++)
        for (off_t piece = 0; piece < PIECES; piece++)
            CHECK(pwrite(fd, data, PIECE, ((segment * ranks + rank) * PIECES + piece) * PIECE) == PIECE);
    CHECK(pwrite(fd, data, 16, 0) == 16);
    CHECK(pread(fd, data, PIECE, (off_t)rank * 1000) == PIECE);
    CHECK(pread(fd, data, 100, 11000) == 100);
    close(fd);
    MPI_Finalize();
    return 0;
}
