/* Makes each call that has a form of its own in a 32-bit program, past 4 GiB where it takes an offset. For each that
 * has an offset or a length, it prints the name that a trace gives it and that number. */
#include "check.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

static const off_t FAR = (off_t)5 << 30;

static void say(const char *call, off_t number)
{
    printf("%s %lld\n", call, (long long)number);
}

static void transfer(int fd)
{
    static char data[16];
    struct iovec piece = {data, sizeof data};
    CHECK(lseek(fd, FAR, SEEK_SET) == FAR && write(fd, data, 10) == 10);
    say("write", FAR);
    off_t position = lseek(fd, -4, SEEK_END);
    CHECK(read(fd, data, 4) == 4 && lseek(fd, -2 * FAR, SEEK_CUR) == -1);
    say("read", position);
    CHECK(pwrite(fd, data, 5, FAR + 1) == 5 && preadv(fd, &piece, 1, FAR + 2) > 0);
    say("pwrite", FAR + 1);
    say("preadv", FAR + 2);
    CHECK(pwritev2(fd, &piece, 1, FAR + 3, RWF_DSYNC) > 0);
    say("pwritev2", FAR + 3);
    int copy = open("out/copy", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    CHECK(sendfile(copy, fd, &(off_t){FAR + 4}, 3) == 3 && close(copy) == 0);
    say("sendfile", 0);
    say("copy_source", FAR + 4);
}

static void resize_and_advise(int fd)
{
    CHECK(ftruncate(fd, FAR + 9000) == 0 && truncate("out/far", FAR + 8192) == 0);
    say("ftruncate", FAR + 9000);
    say("truncate", FAR + 8192);
    CHECK(posix_fadvise(fd, FAR + 5, 10, POSIX_FADV_DONTNEED) == 0);
    say("posix_fadvise", FAR + 5);
    CHECK(sync_file_range(fd, FAR + 6, 10, SYNC_FILE_RANGE_WRITE) == 0);
    say("sync_file_range", FAR + 6);
    CHECK(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_NORESERVE, fd, FAR) != MAP_FAILED);
    say("mmap", FAR);
    CHECK(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, fd, 0) != MAP_FAILED);
}

static void lock_and_ask(int fd)
{
    struct stat status;
    struct statfs filesystem;
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = FAR + 7, .l_len = 4}) == 0);
    say("fcntl", FAR + 7);
    CHECK(flock(fd, LOCK_EX | LOCK_NB) == 0 && fcntl(fd, F_SETFL, O_APPEND) == 0);
    CHECK(fstat(fd, &status) == 0 && lstat("out/far", &status) == 0);
    CHECK(fstatfs(fd, &filesystem) == 0 && statfs("out", &filesystem) == 0);
    CHECK(faccessat(AT_FDCWD, "out/far", R_OK | W_OK, AT_EACCESS) == 0);
    CHECK(write(fcntl(fd, F_DUPFD_CLOEXEC, 20), "end", 3) == 3);
    say("write", status.st_size);
    CHECK(mkdir("out/gone", 0700) == 0 && unlinkat(AT_FDCWD, "out/gone", AT_REMOVEDIR) == 0);
}

int main(void)
{
    int fd = open("out/far", O_RDWR | O_CREAT | O_TRUNC, 0644);
    transfer(fd);
    resize_and_advise(fd);
    lock_and_ask(fd);
    return 0;
}
