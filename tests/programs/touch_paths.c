/* Writes to each path given, at the offset after it. Usage: touch_paths PATH OFFSET... */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 1; i + 1 < argc; i += 2) {
        int fd = open(argv[i], O_WRONLY | O_CREAT, 0644);
        CHECK(pwrite(fd, "new", 3, strtoll(argv[i + 1], NULL, 10)) == 3);
        close(fd);
    }
    MPI_Finalize();
    return 0;
}
