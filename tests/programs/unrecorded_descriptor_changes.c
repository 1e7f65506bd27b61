/* Descriptors that are closed, copied or moved by calls that Rondo does not record, and calls from threads and signal
 * handlers. Prints "FILE OFFSET BYTES" for each write of the main thread, as the kernel tells it. The handler
 * adds one byte to the file "alarms" in each write. Run it in an empty directory. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { THREADS = 3, THREAD_WRITES = 2000, HIGH_DESCRIPTOR = 900 };

static FILE *account;
static int alarm_fd;
static volatile sig_atomic_t alarms;

static int create(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT, 0644);
    CHECK(fd >= 0);
    return fd;
}

static void write_to(int fd, const char *name)
{
    CHECK(write(fd, "12345", 5) == 5);
    fprintf(account, "%s %ld 5\n", name, syscall(SYS_lseek, fd, 0, SEEK_CUR) - 5);
}

static void close_in_bulk(void)
{
    CHECK(dup2(create("closed"), HIGH_DESCRIPTOR) == HIGH_DESCRIPTOR);
    write_to(HIGH_DESCRIPTOR, "closed");
    closefrom(HIGH_DESCRIPTOR);
    FILE *other = fopen("reused", "w");
    CHECK(other != NULL && syscall(SYS_dup3, fileno(other), HIGH_DESCRIPTOR, 0) == HIGH_DESCRIPTOR);
    write_to(HIGH_DESCRIPTOR, "reused");
    fclose(other);
}

static void move_positions(void)
{
    int fd = create("appended");
    CHECK(ftruncate(fd, 100) == 0 && fcntl(fd, F_SETFL, O_APPEND) == 0);
    write_to(fd, "appended");

    int copy = create("sent");
    CHECK(sendfile(copy, fd, &(off_t){0}, 7) == 7);
    write_to(copy, "sent");

    fd = create("streamed");
    FILE *stream = fdopen(dup(fd), "w");
    CHECK(stream != NULL && fputs("header", stream) >= 0 && fclose(stream) == 0);
    write_to(fd, "streamed");

    fd = create("printed");
    CHECK(dup2(fd, STDOUT_FILENO) == STDOUT_FILENO && puts("header") >= 0 && fflush(stdout) == 0);
    write_to(fd, "printed");

    fd = create("shared");
    CHECK(dup2(fd, STDOUT_FILENO + HIGH_DESCRIPTOR) >= 0);
    char command[64];
    snprintf(command, sizeof command, "exec bash -c 'echo hello >&%d'", STDOUT_FILENO + HIGH_DESCRIPTOR);
    CHECK(system(command) == 0); /* NOLINT(cert-env33-c): the call under test */
    write_to(fd, "shared");
}

static void on_alarm(int signal)
{
    (void)signal;
    alarms += write(alarm_fd, "!", 1) == 1;
}

static void write_under_signals(void)
{
    alarm_fd = create("alarms");
    int fd = create("interrupted");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (alarms < 50)
        write_to(fd, "interrupted");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void *write_in_thread(void *fd)
{
    for (int i = 0; i < THREAD_WRITES; i++)
        CHECK(pwrite(*(int *)fd, "x", 1, i) == 1);
    return NULL;
}

int main(int argc, char **argv)
{
    account = fopen("account", "w");
    CHECK(account != NULL);
    write_to(create("early"), "early");
    MPI_Init(&argc, &argv);
    close_in_bulk();
    move_positions();
    write_under_signals();

    pthread_t threads[THREADS];
    int fd = create("threaded");
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, write_in_thread, &fd) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Finalize();
    return fclose(account);
}
