/* Generates and runs the random statements that use files. No rank reads what another rank writes, so no result
 * depends on timing. */
#include "script.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLAB_INTS = 4 * MOST_INTS };

struct path {
    char text[64];
};

static struct path path_of(const struct statement *statement, const char *kind, int owner)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "out/%s%d_%03d.r%d", kind, statement->number, vary(statement, 7, 12), owner);
    return path;
}

static long position_of(int fd)
{
    return syscall(SYS_lseek, fd, 0L, SEEK_CUR);
}

static void log_transfer(const char *call, struct scope scope, long offset, ssize_t bytes, int count)
{
    CHECK(bytes >= 0);
    log_call("%s file=%s offset=%ld bytes=%zd count=%d", call, scope.path, offset, bytes, count);
}

static void with_descriptor(struct statement *statement, struct scope scope)
{
    struct path path = path_of(statement, "own", scope.world_rank);
    scope.path = path.text;
    scope.fd = open(path.text, O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(scope.fd >= 0);
    log_call("open file=%s", path.text);
    run_body(statement, scope);
    CHECK(close(scope.fd) == 0);
    log_call("close file=%s", path.text);
}

static void transfer(struct statement *statement, struct scope scope)
{
    int way = fixed(statement, 0, 4);
    for (int i = 0, trips = 1 + vary(statement, 1, fixed(statement, 1, 2) ? 30 : 2); i < trips; i++) {
        int count = vary(statement, 2, 700) + (fixed(statement, 2, 3) == 0 ? i + scope.world_rank : 0);
        long offset = way < 2 ? position_of(scope.fd) : vary(statement, 3, 9000) + (long)i * fixed(statement, 3, 900);
        ssize_t bytes = way == 0   ? write(scope.fd, sent, (size_t)count)
                        : way == 1 ? read(scope.fd, received, (size_t)count)
                        : way == 2 ? pwrite(scope.fd, sent, (size_t)count, offset)
                                   : pread(scope.fd, received, (size_t)count, offset);
        log_transfer((const char *[]){"write", "read", "pwrite", "pread"}[way], scope, offset, bytes, count);
    }
}

static void write_through_a_copy(struct statement *statement, struct scope scope)
{
    int copy = dup(scope.fd), count = vary(statement, 0, 100);
    log_call("dup file=%s", scope.path);
    long offset = position_of(copy);
    log_transfer("write", scope, offset, write(copy, sent, (size_t)count), count);
    CHECK(close(copy) == 0);
    log_call("close file=%s", scope.path);
}

static void adjust(struct statement *statement, struct scope scope)
{
    int way = fixed(statement, 0, 3);
    struct stat status;
    CHECK((way == 0   ? lseek(scope.fd, vary(statement, 1, 5000), vary(statement, 2, 3))
           : way == 1 ? ftruncate(scope.fd, vary(statement, 1, 5000))
                      : fstat(scope.fd, &status)) >= 0);
    log_call("%s file=%s", (const char *[]){"lseek", "ftruncate", "fstat"}[way], scope.path);
}

static void come_and_go(struct statement *statement, struct scope scope)
{
    struct path first = path_of(statement, "new", scope.world_rank),
                second = path_of(statement, "old", scope.world_rank);
    if (scope.world_rank % (1 + fixed(statement, 0, 3)) != 0)
        return;
    CHECK(open(first.text, O_RDONLY) < 0 && errno == ENOENT);
    log_call("open errno=ENOENT file=%s", first.text);
    CHECK(mkdir(first.text, 0755) == 0);
    log_call("mkdir file=%s", first.text);
    CHECK(rename(first.text, second.text) == 0);
    log_call("rename file=%s", first.text);
    CHECK(rmdir(second.text) == 0);
    log_call("rmdir file=%s", second.text);
}

static void with_file(struct statement *statement, struct scope scope)
{
    struct path path = path_of(statement, "shared", scope.leader);
    scope.file_path = path.text;
    MPI(File_open, scope.comm, path.text, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &scope.file);
    log_call("MPI_File_open file=%s", path.text);
    run_body(statement, scope);
    MPI(File_close, &scope.file);
    log_call("MPI_File_close file=%s", path.text);
}

static void log_file_transfer(const char *call, struct scope scope, long offset, int count)
{
    log_call("MPI_File_%s file=%s offset=%ld bytes=%d count=%d", call, scope.file_path, offset, 4 * count, count);
}

/* Sets a view, writes in the rank's own slab, and may read that back. */
static void use_file(struct statement *statement, struct scope scope)
{
    int way = fixed(statement, 0, 4), count = 1 + some_count(statement) / 8, displacement = 4 * vary(statement, 1, 50);
    MPI_Offset at = (MPI_Offset)scope.world_rank * SLAB_INTS + vary(statement, 2, MOST_INTS);
    MPI_Request request;
    MPI(File_set_view, scope.file, displacement, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    log_call("MPI_File_set_view file=%s", scope.file_path);
    if (way == 0) {
        MPI(File_iwrite_at, scope.file, at, sent, count, MPI_INT, &request);
        log_file_transfer("iwrite_at", scope, displacement + 4 * at, count);
        MPI(Wait, &request, MPI_STATUS_IGNORE);
        log_call("MPI_Wait");
    } else if (way == 1) {
        MPI(File_seek, scope.file, at, MPI_SEEK_SET);
        log_call("MPI_File_seek file=%s", scope.file_path);
        MPI(File_write_all, scope.file, sent, count, MPI_INT, MPI_STATUS_IGNORE);
        log_file_transfer("write_all", scope, displacement + 4 * at, count);
    } else {
        CHECK((way == 2 ? MPI_File_write_at : MPI_File_write_at_all)(scope.file, at, sent, count, MPI_INT,
                                                                     MPI_STATUS_IGNORE) == 0);
        log_file_transfer(way == 2 ? "write_at" : "write_at_all", scope, displacement + 4 * at, count);
    }
#ifdef OPEN_MPI
    /* OMPIO may return from a collective write before another rank has written this one's data. */
    if (way == 1 || way == 3)
        return;
#endif
    if (fixed(statement, 3, 2)) {
        MPI(File_read_at, scope.file, at, received, count, MPI_INT, MPI_STATUS_IGNORE);
        log_file_transfer("read_at", scope, displacement + 4 * at, count);
    }
}

const struct kind FILE_KINDS[] = {
    {with_descriptor, NEEDS_NOTHING, true, NEEDS_FD},
    {transfer, .needs = NEEDS_FD},
    {transfer, .needs = NEEDS_FD},
    {transfer, .needs = NEEDS_FD},
    {write_through_a_copy, .needs = NEEDS_FD},
    {adjust, .needs = NEEDS_FD},
    {.run = come_and_go},
    {with_file, NEEDS_NOTHING, true, NEEDS_FILE},
    {use_file, .needs = NEEDS_FILE},
    {use_file, .needs = NEEDS_FILE},
    {use_file, .needs = NEEDS_FILE},
    {0},
};
