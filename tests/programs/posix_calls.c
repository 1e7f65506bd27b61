/* Makes the basic POSIX calls in ./out, and prints what the trace should hold. It asks the kernel for the offsets. */
#include "expected_calls.h"

#include <fcntl.h>
#include <mpi.h>
#include <sys/stat.h>
#include <sys/uio.h>

static char data[64];
static const struct iovec PIECES[] = {{data, 5}, {data + 5, 0}, {data + 5, 12}};
/* What the compiler cannot see, it sends to the fortified entry points. */
static volatile size_t ten = 10;
static volatile int read_write = O_RDWR;

static void transfers(void)
{
    int fd = DID(creat, "a", "out/a", 0644);
    MOVED(write, "a", fd, data, 40);
    MOVED(writev, "a", fd, PIECES, 3);
    MOVED_AT(100, pwrite, "a", fd, data, 8, 100);
    MOVED_AT(200, pwritev, "a", fd, PIECES, 3, 200);
    MOVED_AT(300, pwritev2, "a", fd, PIECES, 3, 300, 0);
    MOVED(pwritev2, "a", fd, PIECES, 3, -1, 0);
    MOVED(write, "a", fd, data, 0);
    DID(fsync, "a", fd);
    DID(fdatasync, "a", fd);
    DID(sync_file_range, "a", fd, 0, 100, SYNC_FILE_RANGE_WRITE);
    DID(syncfs, "a", fd);
    DID(close, "a", fd);

    fd = DID(open, "a", "out/a", read_write);
    MOVED(read, "a", fd, data, ten);
    MOVED_AT(150, pread, "a", fd, data, ten, 150);
    MOVED(read, "a", fd, data, ten);
    MOVED(readv, "a", fd, PIECES, 3);
    MOVED_AT(7, preadv, "a", fd, PIECES, 3, 7);
    MOVED_AT(310, preadv2, "a", fd, PIECES, 3, 310, 0);
    DID(lseek, "a", fd, 11, SEEK_CUR);
    MOVED(read, "a", fd, data, ten);
    DID(lseek, "a", fd, -4, SEEK_END);
    MOVED(read, "a", fd, data, ten);
    MOVED(read, "a", fd, data, ten);
    DID(close, "a", fd);
}

/* Duplicates share an offset; separate opens do not. */
static void descriptions(void)
{
    int first = DID(open, "b", "out/b", O_CREAT | O_RDWR, 0600), second = DID(open, "b", "out/b", read_write);
    int other = DID(creat, "c", "out/c", 0644);
    int fds[] = {first, second, 0, 0, 0, 0, 0};
    fds[2] = DID(dup, "b", first);
    fds[3] = DID(dup2, "b", first, other);
    fds[4] = DID(dup3, "b", second, 700, O_CLOEXEC);
    fds[5] = DID(fcntl, "b", first, F_DUPFD, 800);
    fds[6] = DID(open, "b", "out/b", O_WRONLY | O_APPEND);
    for (size_t i = 0; i < 21; i++)
        MOVED(write, "b", fds[i % 7], data, 1 + i);
    DID(close, "b", first);
    for (size_t i = 1; i < 7; i++) {
        MOVED(write, "b", fds[i], data, 3);
        DID(close, "b", fds[i]);
    }
}

static void metadata(void)
{
    struct stat status;
    DID(mkdir, "d", "out/d", 0755);
    int dir = DID(open, "d", "out/d", O_RDONLY | O_DIRECTORY);
    int fd = DID(openat, "d/e", dir, "e", O_CREAT | O_WRONLY, 0644);
    DID(ftruncate, "d/e", fd, 1000);
    DID(fstat, "d/e", fd, &status);
    DID(close, "d/e", fd);
    DID(truncate, "d/e", "out/d/e", 777);
    DID(stat, "d/e", "out/d/e", &status);
    DID(lstat, "d/e", "out/d/e", &status);
    DID(fstatat, "d/e", dir, "e", &status, 0);
    DID(access, "d/e", "out/d/e", W_OK);
    CHECK(status.st_size == 777);
    DID(rename, "d/e", "out/d/e", "out/d/f");
    DID(renameat, "d/f", dir, "f", AT_FDCWD, "out/g");
    DID(renameat2, "g", AT_FDCWD, "out/g", dir, "h", RENAME_NOREPLACE);
    DID(close, "d/h", DID(openat, "d/h", dir, "h", read_write));

    DID(mkdirat, "d/i", dir, "i", 0700);
    DID(close, "d/i/j", DID(creat, "d/i/j", "out/d/i/j", 0644));
    DID(close, "d/k", DID(creat, "d/k", "out/d/k", 0644));
    DID(close, "d/l", DID(creat, "d/l", "out/d/l", 0644));
    DID(remove, "d/l", "out/d/l");
    DID(unlink, "d/i/j", "out/d/i/j");
    DID(unlinkat, "d/k", dir, "k", 0);
    DID(rmdir, "d/i", "out/d/i");
    DID(close, "d", dir);
}

static void failures(void)
{
    struct stat status;
    FAILED(ENOENT, open, "absent", "out/absent", O_RDONLY);
    FAILED(ENOENT, stat, "absent", "out/absent", &status);
    FAILED(EEXIST, open, "a", "out/a", O_CREAT | O_EXCL | O_WRONLY, 0644);
    FAILED(ENOTEMPTY, rmdir, "d", "out/d");
    int fd = DID(open, "a", "out/a", O_RDONLY);
    FAILED(EBADF, write, "a", fd, data, 8);
    FAILED(EINVAL, lseek, "a", fd, -1, SEEK_SET);
    errno = EDOM;
    ssize_t bytes = read(fd, data, ten);
    CHECK(errno == EDOM);
    moved("read", "a", fd, bytes);
    DID(close, "a", fd);
}

static void large_offsets(void)
{
    const off_t far = ((off_t)5 << 30) + 1;
    int fd = DID(open, "sparse", "out/sparse", O_CREAT | O_RDWR, 0644);
    MOVED_AT(far, pwrite, "sparse", fd, data, 8, far);
    DID(lseek, "sparse", fd, far + 3, SEEK_SET);
    MOVED(read, "sparse", fd, data, ten);
    MOVED(write, "sparse", fd, data, 9);
    DID(close, "sparse", fd);
}

/* The calls that a trace leaves out. */
static void pipes(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], data, 10) == 10 && read(ends[0], data, ten) == 10);
    close(ends[0]);
    close(ends[1]);
}

static void odd_names(void)
{
    static const char *const NAMES[] = {"two words",
                                        "\"quoted\"\\",
                                        "new\nline",
                                        "100%d%s",
                                        "h\xc3\xa9",
                                        "123456789012345678901234567890",
                                        "0",
                                        "00",
                                        "007",
                                        "0099",
                                        "0100",
                                        "-1.5e+3",
                                        "9223372036854775808"};
    CHECK(chdir("out") == 0);
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        int fd = DID(open, NAMES[i], NAMES[i], O_CREAT | O_WRONLY, 0644);
        MOVED(write, NAMES[i], fd, data, i);
        DID(close, NAMES[i], fd);
    }
    CHECK(chdir("d") == 0);
    DID(close, "d/.././up", DID(creat, "d/.././up", ".././up", 0644));
    CHECK(chdir(top) == 0);
}

int main(int argc, char **argv)
{
    CHECK(getcwd(top, sizeof top) != NULL);
    transfers();
    MPI_Init(&argc, &argv);
    descriptions();
    metadata();
    failures();
    large_offsets();
    pipes();
    odd_names();
    MPI_Finalize();
    return 0;
}
