#include "format/load_file.h"

#include "base/raw_syscalls.h"
#include "base/utf8.h"
#include "format/container.h"
#include "format/reader_limits.h"
#include "format/spool/spool_search.h"

void load_set_error(rondo_error *error, const char *path, const char *cause)
{
    if (error == NULL)
        return;
    (void)snprintf(error->message, sizeof error->message, "%.300s%s%.700s", path, *path == '\0' ? "" : ": ", cause);
    utf8_sanitize(error->message);
}

/* Stops early if the input is not a trace, since it may be endless. Returns 0 or an errno. */
static int read_all(int fd, struct buffer *bytes)
{
    enum { PIECE = 1 << 16 };
    jmp_buf jump;
    if (!ARENA_TRY(bytes->arena, jump))
        return EFBIG;
    for (long got = 1; got != 0 && (bytes->size == 0 || container_has_magic(buffer_slice(bytes)));) {
        got = syscall(SYS_read, fd, buffer_room(bytes, PIECE), PIECE);
        if (got < 0 && errno != EINTR)
            return errno;
        bytes->size += got < 0 ? 0 : (size_t)got;
    }
    return 0;
}

/* Returns 0 or an errno. */
static int load_descriptor(int fd, struct blob *file)
{
    struct stat status;
    struct arena arena;
    if (syscall(SYS_fstat, fd, &status) != 0)
        return errno;
    long mapped = S_ISREG(status.st_mode) && status.st_size > 0
                      ? syscall(SYS_mmap, NULL, status.st_size + 1, PROT_READ, MAP_PRIVATE, fd, 0L)
                      : -1;
    if (mapped != -1) {
        *file = (struct blob){(uint8_t *)mapped, (size_t)status.st_size};
        return 0;
    }
    if (!arena_open(&arena, false))
        return ENOMEM;
    arena.limit = S_ISREG(status.st_mode) ? 0 : 2 * memory_limit(MEMORY_FOR_STREAM, 0);
    struct buffer bytes = {.arena = &arena};
    int error = read_all(fd, &bytes);
    *file = error == 0 ? blob_move(&bytes) : NO_BLOB;
    arena_close(&arena);
    return error == 0 && file->data == NULL ? ENOMEM : error;
}

static void explain(const char *path, int failure, rondo_error *error)
{
    char spool[PATH_MAX + sizeof SPOOL_SUFFIX], cause[sizeof error->message];
    (void)snprintf(spool, sizeof spool, "%s" SPOOL_SUFFIX, path);
    if (failure == ENOENT && spool_has_newer_job(path, 0, 0))
        (void)snprintf(cause, sizeof cause,
                       "%s, but its job died or is still running; try: rondo recover %.300s -o %.300s",
                       strerror(failure), spool, path);
    else
        (void)snprintf(cause, sizeof cause, "%s%s", strerror(failure),
                       failure == ENOENT ? "; if its job died, see 'rondo recover --help'"
                       : failure == EISDIR
                           ? "; this needs one trace file. If it is a job's spool, see 'rondo recover --help'"
                           : "");
    load_set_error(error, path, cause);
}

struct blob load_file(const char *path, rondo_error *error)
{
    struct blob file = NO_BLOB;
    int fd = raw_open(path, O_RDONLY);
    int failure = fd < 0 ? errno : load_descriptor(fd, &file);
    if (fd >= 0)
        raw_close(fd);
    if (failure != 0)
        explain(path, failure, error);
    return file;
}
