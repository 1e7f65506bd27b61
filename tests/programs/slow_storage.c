/* For preloading beneath the tracer: each fsync takes a second. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int fsync(int fd)
{
    syscall(SYS_nanosleep, &(struct timespec){1, 0}, NULL);
    return (int)syscall(SYS_fsync, fd);
}
