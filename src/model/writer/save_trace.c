#include "model/writer/save_trace.h"

#include "base/error.h"
#include "format/container.h"
#include "format/load_file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns a file's bytes, or no blob if it cannot be read or is not a regular file. */
static struct blob load_regular_file(const char *path)
{
    /* Opening anything but a regular file could block. */
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? load_file(path, NULL) : NO_BLOB;
}

struct blob load_finished_trace(const char *path, uint64_t run)
{
    struct blob file = load_regular_file(path);
    struct job job = container_decode_job(blob_slice(file));
    if (job.finished && job.run == run)
        return file;
    blob_free(file);
    return NO_BLOB;
}

/* Returns 0 or an errno. */
static int write_and_rename(const char *path, struct blob file)
{
    char temporary[PATH_MAX + 16];
    const char *slash = strrchr(path, '/');
    (void)snprintf(temporary, sizeof temporary, "%.*s.rondo.XXXXXX", slash == NULL ? 0 : (int)(slash - path) + 1, path);
    int fd = mkstemp(temporary);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    bool is_written = out != NULL && fwrite(file.data, 1, file.size, out) == file.size && fflush(out) == 0;
    /* The file is synced because the user may remove the spool next. */
    int error = is_written && fsync(fd) == 0 ? 0 : errno;
    if (out != NULL && fclose(out) != 0 && error == 0)
        error = errno;
    if (error == 0 && rename(temporary, path) != 0)
        error = errno;
    if (error != 0 && fd >= 0)
        unlink(temporary);
    return error;
}

bool save_trace(const char *path, struct blob file, bool may_replace, rondo_error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    struct blob old = load_regular_file(path);
    struct job there = container_decode_job(blob_slice(old)), own = container_decode_job(blob_slice(file));
    bool is_same = slice_equal(blob_slice(old), blob_slice(file));
    blob_free(old);
    if (exists && !S_ISREG(status.st_mode))
        return set_error(error, "%s is not a regular file", path);
    if (exists && there.run != own.run && !may_replace)
        return set_error(error, "%s exists and is not this job's trace; say where that should go with -o", path);
    if (exists && own.run != 0 && there.run == own.run && there.finished && !own.finished)
        return set_error(error, "the job has finished meanwhile, and %s is its trace", path);
    if (exists && there.run != own.run && there.finished && there.start > own.start)
        return set_error(error, "%s is the trace of a later job; name another file with -o", path);
    int failure = is_same ? 0 : write_and_rename(path, file);
    return failure == 0 || set_error(error, "cannot write %s: %s", path, strerror(failure));
}
