/* Opens each file with O_CREAT and then asks for its size, as Fortran does, whether it is new or not. For two ranks.
 * Usage: open_to_create DIR, which holds the files "old" and "shared" */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

static void use(const char *name, bool has_data, bool writes)
{
    static char data[100];
    struct stat status;
    int fd = open(name, O_RDWR | O_CREAT, 0644);
    CHECK(fd >= 0 && fstat(fd, &status) == 0 && (status.st_size > 0) == has_data);
    CHECK(!has_data || read(fd, data, sizeof data) == sizeof data);
    CHECK(!writes || (write(fd, data, sizeof data) == sizeof data && ftruncate(fd, 2 * sizeof data) == 0));
    close(fd);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(argc == 2 && chdir(argv[1]) == 0);
    if (rank == 0) {
        use("old", true, true);
        use("new", false, true);
        use("updated", false, true);
    } else {
        use("shared", true, true);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        use("shared", true, false);
    } else {
        CHECK(access("new", F_OK) == 0);
        use("new", true, false);
        use("updated", true, true);
    }
    return MPI_Finalize();
}
