/* A program without MPI that does something to disrupt the tracer, such as closing every file descriptor. It makes
 * irregular calls, so that its journal keeps growing, checks that its own files are undisturbed, and prints how many
 * of those calls it made. Usage: disruptive_calls close|replace|errno|signals */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum { DESCRIPTORS = 256, ROUNDS = 40, CALLS = 2500 };

static long calls;
static sigjmp_buf back;
static volatile sig_atomic_t is_in_read;

static void churn(int fd)
{
    static unsigned long state = 1;
    for (int i = 0; i < CALLS; i++, calls++) {
        char byte;
        state = state * 6364136223846793005U + 1;
        errno = EDOM;
        CHECK(pread(fd, &byte, 1, (off_t)(state >> 20 | 1)) == 0 && errno == EDOM);
    }
}

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0644);
    CHECK(fd >= 0);
    return fd;
}

static void close_all(void)
{
    for (int fd = STDERR_FILENO; fd < DESCRIPTORS; fd++)
        close(fd);
    CHECK(create("out/empty") == STDERR_FILENO);
    CHECK(create("out/empty") == STDERR_FILENO + 1);
    churn(STDERR_FILENO);
}

/* This also leaves the tracer no descriptor of its own. */
static void replace_all(void)
{
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        close(fd);
    int first = create("out/empty");
    for (int fd = STDERR_FILENO; fd < DESCRIPTORS; fd++)
        CHECK(dup2(first, fd) == fd);
    churn(first);
    for (int fd = STDERR_FILENO; fd < DESCRIPTORS; fd++)
        CHECK(lseek(fd, 0, SEEK_END) == 0);
}

static void fail_to_open(void)
{
    for (int i = 0; i < CALLS; i++) {
        char path[64];
        snprintf(path, sizeof path, "out/%lx/%lx", (unsigned long)calls * 0x9e3779b97f4a7c15U,
                 (unsigned long)i * 2654435761U);
        CHECK(open(path, O_RDONLY) == -1 && errno == ENOENT);
    }
    int fd = create("out/empty");
    churn(fd);
    close(fd);
}

static void interrupt(int signal)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): a handler must keep errno */
    int error = errno, fd = open("out/signals", O_WRONLY | O_CREAT | O_APPEND, 0644);
    if (fd < 0 || write(fd, &signal, 1) != 1 || close(fd) != 0)
        _exit(EXIT_FAILURE);
    errno = error;
    if (is_in_read)
        siglongjmp(back, 1);
}

/* The handler does I/O wherever the signal lands, and jumps out of a call that would never return. */
static void take_signals(void)
{
    int ends[2], fd = create("out/empty");
    CHECK(pipe(ends) == 0 && signal(SIGALRM, interrupt) != SIG_ERR);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);
    churn(fd);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL) == 0);
    if (sigsetjmp(back, 1) == 0) {
        is_in_read = 1;
        CHECK(read(ends[0], &fd, 1) == 2);
    }
    is_in_read = 0;
    close(ends[0]);
    close(ends[1]);
    close(fd);
}

int main(int argc, char **argv)
{
    struct stat status;
    CHECK(argc == 2 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}) == 0);
    void (*round)(void) = strcmp(argv[1], "close") == 0     ? close_all
                          : strcmp(argv[1], "replace") == 0 ? replace_all
                          : strcmp(argv[1], "signals") == 0 ? take_signals
                                                            : fail_to_open;
    for (int i = 0; i < ROUNDS; i++)
        round();
    CHECK(stat("out/empty", &status) == 0 && status.st_size == 0);
    printf("%ld\n", calls);
    fflush(stdout);
    return getenv("DIE") == NULL ? 0 : raise(SIGKILL);
}
