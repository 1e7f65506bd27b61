/* A library to preload beneath the tracer, which makes each fsync take a second. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int fsync(int fd)
{
    syscall(SYS_nanosleep, &(struct timespec){1, 0}, NULL);
    return (int)syscall(SYS_fsync, fd);
}
