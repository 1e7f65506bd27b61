/* Stops at one place in its run: it makes the directory ./waiting, and goes on when ./go exists. It waits with raw
 * system calls, which the tracer does not see. Usage: waits_for_file before-init|after-init|before-write|before-exit */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void wait_if(const char *chosen, const char *place)
{
    if (strcmp(chosen, place) != 0)
        return;
    syscall(SYS_mkdirat, AT_FDCWD, "waiting", 0700);
    while (syscall(SYS_faccessat, AT_FDCWD, "go", F_OK) != 0)
        usleep(10000);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const char *chosen = argv[1];
    wait_if(chosen, "before-exit");
    wait_if(chosen, "before-write");
    if (strcmp(chosen, "before-write") == 0) {
        int fd = open("written", O_WRONLY | O_CREAT, 0600);
        CHECK(write(fd, "1", 1) == 1 && close(fd) == 0);
    } else if (strcmp(chosen, "before-exit") != 0) {
        wait_if(chosen, "before-init");
        MPI_Init(&argc, &argv);
        wait_if(chosen, "after-init");
        MPI_Finalize();
    }
    return 0;
}
