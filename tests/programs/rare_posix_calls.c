/* Makes the POSIX calls that posix_calls.c does not make, in ./out, and prints what the trace should hold. */
#include "expected_calls.h"

#include <aio.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

static _Alignas(8) char data[256];

static int create(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "out/%s", name);
    return DID(open, name, path, O_RDWR | O_CREAT, 0644);
}

static void space_and_locks(void)
{
    struct statx extended;
    struct statfs system;
    struct statvfs portable;
    int fd = create("space");
    DID(fallocate, "space", fd, 0, 0, 8192);
    DID(posix_fallocate, "space", fd, 8192, 4096);
    DID(posix_fadvise, "space", fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    DID(readahead, "space", fd, 0, 4096);
    did("mmap", "space", munmap(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 4096), 4096));
    CHECK(munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, fd, 0), 4096) == 0);
    DID(statx, "space", AT_FDCWD, "out/space", 0, STATX_SIZE, &extended);
    DID(faccessat, "space", AT_FDCWD, "out/space", R_OK, 0);
    DID(statfs, "space", "out/space", &system);
    DID(fstatfs, "space", fd, &system);
    DID(statvfs, "space", "out/space", &portable);
    DID(fstatvfs, "space", fd, &portable);
    DID(fcntl, "space", fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_start = 10, .l_len = 20});
    DID(fcntl, "space", fd, F_SETFD, FD_CLOEXEC);
    DID(fcntl, "space", fd, F_SETFL, O_APPEND);
    MOVED_AT(12288, write, "space", fd, data + 2, 7);
    DID(flock, "space", fd, LOCK_EX);
    DID(lockf, "space", fd, F_LOCK, 5);
    DID(chmod, "space", "out/space", 0600);
    DID(fchmod, "space", fd, 0640);
    DID(fchmodat, "space", AT_FDCWD, "out/space", 0644, 0);
    DID(close, "space", fd);
}

static void finish_transfer(struct aiocb *request, ssize_t bytes)
{
    DID(aio_suspend, "async", (const struct aiocb *[]){NULL, request}, 2, NULL);
    CHECK(DID(aio_error, "async", request) == 0 && DID(aio_return, "async", request) == bytes);
}

static void asynchronous(void)
{
    int fd = create("async");
    struct aiocb request = {.aio_fildes = fd, .aio_buf = data, .aio_nbytes = 100, .aio_offset = 50};
    moved_at("aio_write", "async", 50, 100 + aio_write(&request));
    finish_transfer(&request, 100);
    request.aio_offset = 120;
    moved_at("aio_read", "async", 120, 30 + aio_read(&request));
    finish_transfer(&request, 30);
    DID(aio_fsync, "async", O_SYNC, &request);
    finish_transfer(&request, 0);
    DID(aio_cancel, "async", fd, NULL);

    struct aiocb reading = {.aio_fildes = fd, .aio_lio_opcode = LIO_READ, .aio_buf = data + 128, .aio_nbytes = 10};
    request.aio_lio_opcode = LIO_WRITE;
    CHECK(lio_listio(LIO_WAIT, (struct aiocb *[]){&request, NULL, &reading}, 3, NULL) == 0);
    moved_at("lio_write", "async", 120, 100);
    moved_at("lio_read", "async", 0, 10);
    DID(close, "async", fd);
}

static void copies(void)
{
    int from = create("from"), to = create("to"), ends[2];
    off_t in = 20, out = 300;
    CHECK(pipe(ends) == 0);
    MOVED_AT(0, pwrite, "from", from, data, 200, 0);
    MOVED_AT(0, sendfile, "to", to, from, NULL, 40);
    moved_at("copy_source", "from", 0, 40);
    MOVED_AT(40, sendfile, "to", to, from, &in, 10);
    moved_at("copy_source", "from", 20, 10);
    MOVED_AT(300, copy_file_range, "to", from, NULL, to, &out, 1000, 0);
    moved_at("copy_source", "from", 40, 160);
    MOVED_AT(30, sendfile, "from", ends[1], from, &in, 25);
    MOVED_AT(55, splice, "from", from, &in, ends[1], NULL, 5, 0);
    MOVED_AT(50, splice, "to", ends[0], NULL, to, NULL, 30, 0);
    MOVED(write, "to", to, data, 1);
    DID(close, "from", from);
    DID(close, "to", to);
}

static void temporary_names(void)
{
    char file[] = "out/XXXXXX", other[] = "out/XXXXXX.dat", directory[] = "out/XXXXXX";
    int fd = DID(mkstemp, file + strlen("out/"), file);
    MOVED(write, file + strlen("out/"), fd, data, 3);
    did("mkostemp", other + strlen("out/"), mkostemps(other, 4, O_CLOEXEC));
    did("mkdtemp", directory + strlen("out/"), mkdtemp(directory) == NULL ? -1 : 0);
}

static void directories(void)
{
    struct dirent **entries;
    DID(mkdir, "list", "out/list", 0755);
    DIR *directory = opendir("out/list");
    did("opendir", "list", directory == NULL ? -1 : 0);
    for (int i = 0; i < 3; i++)
        did("readdir", "list", (readdir(directory) != NULL) == (i < 2) ? 0 : -1);
    rewinddir(directory);
    did("rewinddir", "list", 0);
    DID(closedir, "list", directory);
    int fd = DID(open, "list", "out/list", O_RDONLY | O_DIRECTORY);
#if __GLIBC_PREREQ(2, 30)
    DID(getdents64, "list", fd, (char[4096]){0}, 4096);
#endif
    did("fdopendir", "list", (directory = fdopendir(fd)) == NULL ? -1 : 0);
    DID(closedir, "list", directory);
    CHECK(DID(scandir, "list", "out/list", &entries, NULL, alphasort) == 2);

    DID(link, "to", "out/to", "out/hard");
    DID(unlink, "hard", "out/hard");
    DID(linkat, "to", AT_FDCWD, "out/to", AT_FDCWD, "out/hard", 0);
    DID(unlink, "hard", "out/hard");
    DID(symlink, "soft", "to", "out/soft");
    DID(symlinkat, "softer", "soft", AT_FDCWD, "out/softer");
    DID(unlink, "soft", "out/soft");
    DID(unlink, "softer", "out/softer");
}

int main(void)
{
    CHECK(getcwd(top, sizeof top) != NULL);
    space_and_locks();
    asynchronous();
    copies();
    temporary_names();
    directories();
    return 0;
}
