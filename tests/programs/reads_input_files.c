/* A job that depends on files that it did not make. Usage: reads_input_files DIR
 * DIR/in/deck has a few kilobytes. DIR/in/mesh is sparse, with a megabyte for each rank, a gigabyte apart. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20, ALIGNMENT = 4096 };

static void read_deck(void)
{
    char text[1000];
    struct stat status;
    CHECK(stat("in", &status) == 0 && access("in/restart", R_OK) != 0);
    int fd = open("in/deck", O_RDWR | O_CREAT, 0644); /* as Fortran opens its inputs */
    CHECK(fd >= 0 && lseek(fd, 0, SEEK_END) > 0 && lseek(fd, 0, SEEK_SET) == 0);
    while (read(fd, text, sizeof text) > 0)
        continue;
    close(fd);
}

int main(int argc, char **argv)
{
    int rank;
    char name[64], *data = aligned_alloc(ALIGNMENT, MEGABYTE);
    MPI_File mesh;
    CHECK(argc == 2 && chdir(argv[1]) == 0 && data != NULL);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    read_deck();
    CHECK(MPI_File_open(MPI_COMM_WORLD, "in/mesh", MPI_MODE_RDONLY, MPI_INFO_NULL, &mesh) == MPI_SUCCESS);
    MPI_File_read_at(mesh, (MPI_Offset)rank << 30, data, MEGABYTE, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&mesh);

    if (rank == 0)
        CHECK(mkdir("results", 0755) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    snprintf(name, sizeof name, "results/part.%d", rank);
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_DIRECT, 0644);
    if (fd < 0) /* not every file system has direct I/O */
        fd = open(name, O_WRONLY | O_CREAT, 0644);
    CHECK(write(fd, data, MEGABYTE) == MEGABYTE);
    close(fd);
    free(data);
    MPI_Finalize();
    return 0;
}
