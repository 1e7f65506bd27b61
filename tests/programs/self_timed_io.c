/* Makes the same calls on eight files, of which one is slow. For each file it prints a line of JSON with the seconds
 * that it measured itself. The last rank is a fifth slower than the others. Preload delayed_storage.c.
 * Usage: self_timed_io posix|stdio|mpiio|hdf5|open|sync in-turn|interleaved shared|private [die] */
#include "check.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { FILES = 8, SLOW_FILE = 5, CALLS = 30, USUAL_MICROSECONDS = 1500, SLOWNESS = 5 };

struct file {
    char path[64];
    int fd;
    FILE *stream;
    MPI_File handle;
    hid_t container, dataset;
    double seconds;
};

static const char *way;
static char data[256];

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void open_file(struct file *file)
{
    if (is("stdio")) {
        CHECK((file->stream = fopen(file->path, "w")) != NULL);
    } else if (is("mpiio")) {
        CHECK(MPI_File_open(MPI_COMM_SELF, file->path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                            &file->handle) == 0);
    } else if (is("hdf5")) {
        hid_t access = H5Pcreate(H5P_FILE_ACCESS), space = H5Screate_simple(1, (hsize_t[]){sizeof data}, NULL);
        CHECK(H5Pset_sieve_buf_size(access, 0) >= 0);
        file->container = H5Fcreate(file->path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
        file->dataset =
            H5Dcreate2(file->container, "data", H5T_NATIVE_CHAR, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        CHECK(file->dataset >= 0 && H5Sclose(space) >= 0 && H5Pclose(access) >= 0);
    } else if (!is("open")) {
        CHECK((file->fd = open(file->path, O_CREAT | O_WRONLY, 0600)) >= 0);
    }
}

static void use_file(struct file *file, off_t offset)
{
    if (is("stdio"))
        CHECK(fwrite(data, sizeof data, 1, file->stream) == 1);
    else if (is("mpiio"))
        CHECK(MPI_File_write_at(file->handle, offset, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE) == 0);
    else if (is("hdf5"))
        CHECK(H5Dwrite(file->dataset, H5T_NATIVE_CHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0);
    else if (is("open"))
        CHECK((file->fd = open(file->path, O_CREAT | O_WRONLY, 0600)) >= 0);
    else if (is("sync"))
        CHECK(fsync(file->fd) == 0);
    else
        CHECK(pwrite(file->fd, data, sizeof data, offset) == sizeof data);
}

static void close_file(struct file *file)
{
    if (is("stdio"))
        CHECK(fclose(file->stream) == 0);
    else if (is("mpiio"))
        CHECK(MPI_File_close(&file->handle) == 0);
    else if (is("hdf5"))
        CHECK(H5Dclose(file->dataset) >= 0 && H5Fclose(file->container) >= 0);
    else if (!is("open"))
        CHECK(close(file->fd) == 0);
}

int main(int argc, char **argv)
{
    static struct file files[FILES];
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    _Atomic int *delay = dlsym(RTLD_DEFAULT, "storage_delay");
    CHECK(argc >= 4 && delay != NULL);
    way = argv[1];
    for (int f = 0; f < FILES; f++) {
        snprintf(files[f].path, sizeof files[f].path, "out/part%d.%d", f, strcmp(argv[3], "shared") == 0 ? 0 : rank);
        open_file(&files[f]);
    }
    for (int call = 0; call < FILES * CALLS; call++) {
        int f = strcmp(argv[2], "interleaved") == 0 ? call % FILES : call / CALLS;
        *delay = USUAL_MICROSECONDS * (f == SLOW_FILE ? SLOWNESS : 1) / 5 * (rank == ranks - 1 ? 6 : 5);
        double start = MPI_Wtime();
        use_file(&files[f], (off_t)sizeof data * (rank * FILES * CALLS + call));
        files[f].seconds += MPI_Wtime() - start;
        *delay = 0;
        if (is("open"))
            CHECK(close(files[f].fd) == 0);
    }
    for (int f = 0; f < FILES; f++) {
        close_file(&files[f]);
        printf("{\"rank\": %d, \"file\": \"%s\", \"seconds\": %f}\n", rank, files[f].path, files[f].seconds);
        fflush(stdout);
    }
    if (argc > 4)
        raise(SIGKILL);
    return MPI_Finalize();
}
