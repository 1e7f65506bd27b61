#include "format/related_traces.h"

#include "base/hash_table.h"
#include "base/raw_syscalls.h"

#include <limits.h>
#include <stdio.h>

struct job job_at_path(const char *path)
{
    enum { START = 64 << 10 };
    struct stat status;
    bool is_file = raw_stat(AT_FDCWD, path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_file ? raw_open(path, O_RDONLY | O_NONBLOCK) : -1;
    struct blob start = fd < 0 ? NO_BLOB : blob_make(START);
    long size = start.data == NULL ? 0 : syscall(SYS_read, fd, start.data, START);
    struct job job = size > 0 ? container_decode_job((struct slice){start.data, (size_t)size}) : (struct job){0};
    blob_free(start);
    if (fd >= 0)
        raw_close(fd);
    return job;
}

bool has_trace_suffix(const char *path)
{
    size_t length = strlen(path);
    return length > strlen(TRACE_SUFFIX) && strcmp(path + length - strlen(TRACE_SUFFIX), TRACE_SUFFIX) == 0;
}

static bool is_new_directory(struct related_search *search, const char *directory)
{
    struct stat status;
    if (raw_stat(AT_FDCWD, directory, &status) != 0)
        return false;
    uint64_t identity = hash_pair(status.st_dev, status.st_ino) | 1;
    for (size_t i = 0; i < COUNT_OF(search->searched) && search->searched[i] != identity; i++) {
        if (search->searched[i] == 0) {
            search->searched[i] = identity;
            return true;
        }
    }
    return false;
}

void related_search_beside(struct related_search *search, const char *path)
{
    char found[PATH_MAX + NAME_MAX];
    struct raw_directory listing;
    const char *slash = strrchr(path, '/');
    size_t length = slash == NULL ? 0 : smaller((size_t)(slash - path) + 1, PATH_MAX - 1);
    memcpy(mempcpy(found, path, length), ".", sizeof ".");
    if (search->workflow == 0 || !is_new_directory(search, found) || !raw_open_directory(&listing, found))
        return;
    for (const char *name; (name = raw_read_directory(&listing)) != NULL;) {
        (void)snprintf(found + length, NAME_MAX + 1, "%s", name);
        struct job job = has_trace_suffix(name) ? job_at_path(found) : (struct job){0};
        if (job.ranks > 0 && job.lineage.workflow == search->workflow)
            search->visit(found, &job, search->context);
    }
}
