/* Reads inputs and then replaces, renames or extends them, as restarts do. Usage: restart DIR */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

static char data[3000];

static void read_all(const char *name)
{
    int fd = open(name, O_RDONLY);
    CHECK(fd >= 0);
    while (read(fd, data, sizeof data) > 0)
        continue;
    close(fd);
}

static void write_some(const char *name, int flags)
{
    int fd = open(name, O_WRONLY | flags, 0644);
    CHECK(write(fd, data, 100) == 100);
    close(fd);
}

int main(int argc, char **argv)
{
    struct stat status;
    MPI_Init(&argc, &argv);
    CHECK(argc == 2 && chdir(argv[1]) == 0 && stat("empty", &status) == 0);
    read_all("rewritten");
    write_some("rewritten", O_CREAT | O_TRUNC);
    read_all("rewritten");

    read_all("rotated");
    write_some("next", O_CREAT | O_EXCL);
    CHECK(rename("next", "rotated") == 0);
    read_all("rotated");

    read_all("recreated");
    CHECK(unlink("recreated") == 0);
    write_some("recreated", O_CREAT | O_EXCL);

    CHECK(rename("renamed", "moved") == 0 && rename("old", "newer") == 0 && rename("newer", "new") == 0);
    read_all("moved");
    read_all("new/inner");

    write_some("appended", O_APPEND);
    read_all("appended");
    MPI_Finalize();
    return 0;
}
