/* Makes bursts of equal calls from a few call sites, and changes something at random between bursts. The tracer
 * takes its repeat path within a burst, and must still notice every change. Prints what the trace should hold.
 * Usage: repeated_calls SEED [thread|killed|forked] */
#include "expected_calls.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { BURSTS = 1500, LONGEST_BURST = 40, FILES = 3 };

static const char *const NAMES[FILES] = {"a", "b1", "b2"}, *const STREAM_NAMES[FILES] = {"s", "t1", "t2"};
static char data[256];
static uint64_t state;

static struct {
    int fd, file, stream_file, tag, count, items;
    size_t size, skew;
    off_t offset, stride;
    FILE *stream;
    MPI_Datatype type;
} now = {.size = 8, .stride = 8, .count = 1, .items = 1};

static int below(int limit)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((state >> 33) % (uint64_t)limit);
}

static const char *path_of(const char *name)
{
    static char path[32];
    (void)snprintf(path, sizeof path, "out/%s", name);
    return path;
}

static int open_another(void)
{
    now.file = below(FILES);
    int fd = open(path_of(NAMES[now.file]), O_RDWR | O_CREAT, 0644);
    CHECK(fd >= 0);
    return fd;
}

static void open_another_stream(void)
{
    now.stream_file = below(FILES);
    CHECK((now.stream = fopen(path_of(STREAM_NAMES[now.stream_file]), "w")) != NULL);
}

static void make_type(void)
{
    now.items = 1 + below(4);
    MPI_Type_contiguous(now.items, MPI_SHORT, &now.type);
    MPI_Type_commit(&now.type);
}

/* The new descriptor, stream or handle tends to have the old one's value. */
static void replace_something(void)
{
    int choice = below(5);
    if (choice == 0) {
        CHECK(close(now.fd) == 0);
        now.fd = open_another();
    } else if (choice == 1) {
        int other = open_another();
        CHECK(dup2(other, now.fd) == now.fd && close(other) == 0);
    } else if (choice == 2) {
        CHECK(fclose(now.stream) == 0);
        open_another_stream();
    } else if (choice == 3) {
        MPI_Type_free(&now.type);
        make_type();
    } else {
        CHECK(fcntl(now.fd, F_SETFL, below(3) == 0 ? O_APPEND : 0) == 0);
    }
}

static void change_something(void)
{
    switch (below(10)) {
    case 0:
        now.size = (size_t)below(100);
        break;
    case 1:
        now.offset = below(4000) - 100;
        break;
    case 2:
        now.stride = below(2) == 0 ? (off_t)now.size : below(64);
        break;
    case 3:
        now.skew = (size_t)below(9);
        break;
    case 4:
        now.tag = below(3);
        now.count = below(3);
        break;
    case 5:
        CHECK((below(2) == 0 ? fflush(now.stream) : fseek(now.stream, below(100), SEEK_SET)) == 0);
        break;
    case 6:
        break;
    default:
        replace_something();
    }
}

static void transfer(int writes, size_t size)
{
    struct stat status;
    CHECK(syscall(SYS_fstat, now.fd, &status) == 0);
    int appends = writes && (syscall(SYS_fcntl, now.fd, F_GETFL) & O_APPEND);
    ssize_t bytes = writes ? pwrite(now.fd, data + now.skew, size, now.offset) : pread(now.fd, data, size, now.offset);
    if (now.offset < 0)
        failed(writes ? "pwrite" : "pread", NAMES[now.file], bytes, EINVAL, "EINVAL");
    else
        moved_at(writes ? "pwrite" : "pread", NAMES[now.file], appends ? status.st_size : now.offset, bytes);
    now.offset += now.stride;
}

/* The position that the stream's buffer implies, without a call that the tracer sees. */
static off_t stream_position(void)
{
    const FILE *stream = now.stream;
    CHECK(stream != NULL);
    return syscall(SYS_lseek, fileno(now.stream), 0L, SEEK_CUR) + (stream->_IO_write_ptr - stream->_IO_write_base);
}

static void call_once(int kind)
{
    if (kind < 2) {
        transfer(kind, now.size);
    } else if (kind == 2) {
        transfer(1, 1 + (size_t)below(3));
    } else if (kind == 3) {
        off_t offset = stream_position();
        moved_at("fwrite", STREAM_NAMES[now.stream_file], offset, (ssize_t)fwrite(data, 1, 1 + now.size, now.stream));
    } else {
        MPI_Send(data, now.count, now.type, MPI_PROC_NULL, now.tag, MPI_COMM_WORLD);
        printf("[\"MPI_Send\",%d,%d]\n", now.tag, now.count * now.items * (int)sizeof(short));
    }
}

static void *run_bursts(void *unused)
{
    now.fd = open_another();
    open_another_stream();
    make_type();
    for (int burst = 0; burst < BURSTS; burst++) {
        int kinds[2] = {below(5), below(5)}, alternates = below(2);
        for (int i = 1 + below(LONGEST_BURST); i > 0; i--)
            call_once(kinds[alternates ? i % 2 : 0]);
        change_something();
    }
    return unused;
}

static void die_in_a_burst(void)
{
    now.fd = open_another();
    open_another_stream();
    for (int i = 0; i < 2 * BURSTS; i++)
        call_once(i % 2 == 0 ? 1 : 3);
    (void)fflush(stdout);
    (void)raise(SIGKILL);
}

/* The second of three bursts on one stream is a child's, which keeps no account. */
static void share_a_stream(void)
{
    open_another_stream();
    for (int burst = 0; burst < 3; burst++) {
        CHECK(fflush(NULL) == 0);
        pid_t child = burst == 1 ? fork() : -1;
        for (int i = 0; i < LONGEST_BURST && child <= 0; i++)
            call_once(3);
        if (child == 0)
            _exit(fflush(now.stream));
        CHECK(child < 0 || waitpid(child, NULL, 0) == child);
    }
    exit(fclose(now.stream));
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t thread;
    CHECK(argc >= 2 && getcwd(top, sizeof top) != NULL);
    state = strtoull(argv[1], NULL, 10);
    if (argc > 2 && strcmp(argv[2], "killed") == 0)
        die_in_a_burst();
    if (argc > 2 && strcmp(argv[2], "forked") == 0)
        share_a_stream();
    MPI_Init_thread(&argc, &argv, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    if (argc > 2)
        CHECK(pthread_create(&thread, NULL, run_bursts, NULL) == 0 && pthread_join(thread, NULL) == 0);
    else
        run_bursts(NULL);
    CHECK(fclose(now.stream) == 0);
    MPI_Finalize();
    return 0;
}
