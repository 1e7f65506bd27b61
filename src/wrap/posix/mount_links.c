#include "wrap/posix/mount_links.h"

#include "base/hash_table.h"
#include "base/raw_syscalls.h"
#include "compress/name_patterns.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/private_io.h"
#include "wrap/core/private_stack.h"
#include "wrap/core/unseen_notes.h"

enum { KNOWN_DIRECTORIES = 256 };

/* Directories whose files on a device need no further note. */
static _Atomic uint64_t known[KNOWN_DIRECTORIES];

struct opening {
    const char *path;
    int fd;
    uint64_t device;
};

static uint64_t key_of(const char *path, size_t length, uint64_t device)
{
    return hash_bytes(path, length, device) | 1;
}

static _Atomic uint64_t *entry_of(uint64_t key)
{
    return &known[(key >> 32) % KNOWN_DIRECTORIES];
}

static size_t parent_length(const char *path, size_t length)
{
    return (size_t)((const char *)memrchr(path, '/', length) - path);
}

static void remember(const char *path, size_t length, uint64_t device)
{
    *entry_of(key_of(path, length, device)) = key_of(path, length, device);
}

static bool is_known(const char *path, size_t length, uint64_t device)
{
    uint64_t key = key_of(path, length, device);
    return *entry_of(key) == key;
}

/* The link is the shortest prefix of the path below which everything is on the file's device. */
static void find_link(void *data)
{
    const struct opening *opening = data;
    char link[NAME_LONGEST + 1], target[NAME_LONGEST];
    size_t whole = strlen(opening->path), length = whole;
    bool is_noted = false;
    struct stat status;
    for (size_t parent; length > 0 && !is_noted; length = parent) {
        parent = parent_length(opening->path, length);
        *(char *)mempcpy(link, opening->path, larger(parent, 1)) = '\0';
        is_noted = is_known(opening->path, parent, opening->device);
        if (!is_noted && (raw_stat(AT_FDCWD, link, &status) != 0 || status.st_dev != opening->device))
            break;
    }
    if (length < whole)
        remember(opening->path, parent_length(opening->path, whole), opening->device);
    *(char *)mempcpy(link, opening->path, length) = '\0';
    int fd = length == 0 || is_noted ? -1 : raw_open(link, O_PATH);
    if (fd < 0)
        return;
    if (path_of_descriptor(fd, target, sizeof target) && strcmp(link, target) != 0)
        unseen_note_link(NOTE_LINK, link, target);
    remember(opening->path, length, opening->device);
    raw_close(fd);
}

/* The link is where the two paths part, coming from their ends. A link to a file is found only if it is the first that
 * is opened in its directory, so it gets no note. */
static void note_directory(const char *path, char *real)
{
    char link[NAME_LONGEST + 1];
    size_t whole = strlen(path), length = whole, real_length = strlen(real);
    for (size_t parent; real[0] == '/' && (parent = parent_length(path, length)) > 0; length = parent) {
        size_t last = length - parent;
        if (last >= real_length || memcmp(path + parent, real + real_length - last, last) != 0)
            break;
        real_length -= last;
    }
    *(char *)mempcpy(link, path, length) = real[real_length] = '\0';
    if (length < whole)
        unseen_note_link(NOTE_DIRECTORY_LINK, link, real);
}

static void compare_with_kernel(void *data)
{
    const struct opening *opening = data;
    char real[NAME_LONGEST];
    if (!path_of_descriptor(opening->fd, real, sizeof real) || strcmp(real, opening->path) == 0) {
        remember(opening->path, parent_length(opening->path, strlen(opening->path)), opening->device);
        return;
    }
    note_directory(opening->path, real);
    private_io_run(find_link, data);
}

void mount_links_note(const char *path, int fd, uint64_t device)
{
    if (path[0] == '/' && !is_known(path, parent_length(path, strlen(path)), device))
        private_stack_run(compare_with_kernel, &(struct opening){path, fd, device});
}
