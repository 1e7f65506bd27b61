/* Reaches files in ./out without the C library functions that Rondo wraps, such as by mmap or raw system calls. The
 * argument chooses the method. */
#include "check.h"

#include <fcntl.h>
#include <libaio.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 4096, BATCH = 12, MANY_CALLS = 200000 };

static char data[BATCH][BLOCK] __attribute__((aligned(BLOCK)));

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(fd >= 0);
    return fd;
}

static void *map_ring(long ring, size_t size, off_t part)
{
    long address = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
    CHECK(address != -1);
    return (void *)address;
}

/* As liburing does it, with no call that a tracer sees. */
static void write_through_ring(void)
{
    struct io_uring_params ring = {0};
    int fd = create("out/ring");
    long ring_fd = syscall(SYS_io_uring_setup, 1, &ring);
    CHECK(ring_fd >= 0);
    char *queue = map_ring(ring_fd, ring.sq_off.array + sizeof(unsigned), IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = map_ring(ring_fd, sizeof *entry, IORING_OFF_SQES);
    *entry = (struct io_uring_sqe){.opcode = IORING_OP_WRITE, .fd = fd, .addr = (unsigned long)data, .len = BLOCK};
    __atomic_store_n((unsigned *)(queue + ring.sq_off.tail), 1, __ATOMIC_RELEASE);
    CHECK(syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0L) == 1);
    CHECK(close(fd) == 0);
}

static void write_through_mapping(void)
{
    int fd = create("out/mapped");
    CHECK(ftruncate(fd, sizeof data) == 0);
    char *pages = mmap(NULL, sizeof data, PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(pages != MAP_FAILED);
    pages[0] = 1;
    CHECK(mmap(NULL, BLOCK, PROT_READ, MAP_SHARED, fd, 1) == MAP_FAILED);
}

static void replace_descriptor(void)
{
    int fd = create("out/first");
    CHECK(write(fd, data, 10) == 10 && syscall(SYS_close, fd) == 0);
    CHECK(syscall(SYS_openat, AT_FDCWD, "out/second", O_WRONLY | O_CREAT, 0644) == fd);
    CHECK(write(fd, data, 7) == 7 && close(fd) == 0);
}

static void write_by_raw_calls(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && syscall(SYS_write, ends[1], data, 1) == 1);
    CHECK(syscall(SYS_pwrite64, create("out/known"), data, 10, 100L) == 10);
    long fd = syscall(SYS_openat, AT_FDCWD, "out/unknown", O_WRONLY | O_CREAT, 0644);
    CHECK(syscall(SYS_write, fd, data, 7) == 7);
}

static void move_descriptor(int calls_before)
{
    int fd = create("out/moved");
    for (int i = 0; i < calls_before; i++)
        CHECK(write(fd, data, 1) == 1);
    CHECK(syscall(SYS_lseek, fd, 1000000, SEEK_SET) > 0 && write(fd, data, 5) == 5 && close(fd) == 0);
}

static void go_deep(void)
{
    char name[201] = "";
    memset(name, 'd', sizeof name - 1);
    CHECK(chdir("out") == 0);
    for (int depth = 0; depth < 50; depth++)
        CHECK(mkdir(name, 0755) == 0 && chdir(name) == 0);
    CHECK(write(create("deep"), data, 5) == 5);
}

static void run_batch(io_context_t context, struct iocb *blocks, int count)
{
    struct iocb *list[BATCH];
    struct io_event events[BATCH];
    for (int i = 0; i < count; i++)
        list[i] = &blocks[i];
    CHECK(io_submit(context, count, list) == count && io_getevents(context, count, count, events, NULL) == count);
}

/* Writes 11 blocks and a vector of two, syncs, and reads two blocks of which the file ends within the second. */
static void use_libaio(void)
{
    io_context_t context = NULL;
    struct iocb blocks[BATCH];
    struct iovec vector[] = {{data[0], BLOCK}, {data[1], 100}};
    int fd = create("out/aio");
    CHECK(io_setup(BATCH, &context) == 0);
    for (int i = 0; i + 1 < BATCH; i++)
        io_prep_pwrite(&blocks[i], fd, data[i], BLOCK, (long long)i * BLOCK);
    io_prep_pwritev(&blocks[BATCH - 1], fd, vector, 2, (long long)(BATCH - 1) * BLOCK);
    run_batch(context, blocks, BATCH);
    io_prep_fsync(blocks, fd);
    run_batch(context, blocks, 1);
    io_prep_pread(blocks, fd, data, (size_t)2 * BLOCK, (long long)(BATCH - 1) * BLOCK);
    run_batch(context, blocks, 1);
    CHECK(io_destroy(context) == 0 && close(fd) == 0);
}

static int write_as_child(void *unused)
{
    (void)unused;
    _exit(write(create("out/child"), data, BLOCK) != BLOCK);
}

/* None of these ways runs the fork handlers. */
static void make_child(const char *way)
{
    static char stack[1 << 16];
    int status, fd = create("out/parent");
    CHECK(write(fd, data, 1) == 1);
    long child = strcmp(way, "_Fork") == 0   ? _Fork()
                 : strcmp(way, "clone") == 0 ? clone(write_as_child, stack + sizeof stack, SIGCHLD, NULL)
                 : strcmp(way, "borrowed") == 0
                     ? clone(write_as_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL)
                     : syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
    if (child == 0)
        write_as_child(NULL);
    CHECK(child > 0 && wait(&status) == child && status == 0);
    CHECK(write(fd, data, 1) == 1);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "ring") == 0)
        write_through_ring();
    else if (strcmp(argv[1], "mapping") == 0)
        write_through_mapping();
    else if (strcmp(argv[1], "replaced") == 0)
        replace_descriptor();
    else if (strncmp(argv[1], "moved", strlen("moved")) == 0)
        move_descriptor(strcmp(argv[1], "moved") == 0 ? 1 : MANY_CALLS);
    else if (strcmp(argv[1], "raw") == 0)
        write_by_raw_calls();
    else if (strcmp(argv[1], "deep") == 0)
        go_deep();
    else if (strncmp(argv[1], "child-", strlen("child-")) == 0)
        make_child(argv[1] + strlen("child-"));
    else
        use_libaio();
    return 0;
}
