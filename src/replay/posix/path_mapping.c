#include "replay/posix/path_mapping.h"

#include "replay/posix/unlinked_files.h"
#include "replay/prepare/file_survey.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

char *path_normalised(struct arena *arena, const char *path)
{
    char *out = arena_array(arena, strlen(path) + 2, 1);
    size_t used = 0;
    for (size_t length; *path != '\0'; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            while (used > 0 && out[--used] != '/')
                continue;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            out[used++] = '/';
            memcpy(out + used, path, length);
            used += length;
        }
    }
    out[used] = '\0';
    return out;
}

char *path_joined(struct arena *arena, const char *first, const char *second)
{
    size_t size = strlen(first) + strlen(second) + 1;
    char *text = arena_array(arena, size, 1);
    (void)snprintf(text, size, "%s%s", first, second);
    return text;
}

/* Resolves the longest part of the path that exists, and appends the rest. */
static const char *resolve(struct replay *replay, const char *given)
{
    char *path = path_joined(replay->arena, *given == '/' ? "/" : "./", given), real[PATH_MAX];
    size_t existing = strlen(path);
    while (realpath(arena_string(&replay->call_arena, path, existing), real) == NULL) {
        if (errno != ENOENT || existing <= 1)
            replay_fail(replay, "cannot use %s: %s", given, strerror(errno));
        while (existing > 1 && path[--existing] != '/')
            continue;
    }
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, real, &status, 0) != 0 || !S_ISDIR(status.st_mode))
        replay_fail(replay, "cannot use %s: %s", given, strerror(ENOTDIR));
    return path_normalised(replay->arena,
                           path_joined(replay->arena, path_joined(replay->arena, real, "/"), path + existing));
}

void roots_resolve(struct replay *replay)
{
    /* Without --dir, a dry run still needs a prefix that keeps unmapped paths apart from those of --map. It uses a
     * relative one, which no other root has, and never looks it up. */
    for (struct root *root = replay->options.roots; root < replay->options.roots + replay->options.root_count; root++) {
        root->real = root->given != NULL ? resolve(replay, root->given) : "DIR";
        if (root->real[0] == '\0')
            replay_fail(replay, "replay will not work in / itself; choose a directory");
    }
}

static void make_directory(struct replay *replay, const char *path)
{
    if (syscall(SYS_mkdirat, AT_FDCWD, path, 0777) != 0 && errno != EEXIST)
        replay_fail(replay, "cannot create %s: %s", path, strerror(errno));
}

void roots_create(struct replay *replay)
{
    for (size_t r = 0; r < replay->options.root_count; r++) {
        char *path = path_joined(&replay->call_arena, replay->options.roots[r].real, "/");
        for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
            *slash = '\0';
            if (syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != 0)
                make_directory(replay, path);
        }
    }
}

/* Names a path that fitted in PATH_MAX in the job, but is too long once the root is put in front. */
static const char *short_name(struct replay *replay, const char *path)
{
    enum { ROOM = 64 };
    char *name = arena_array(&replay->call_arena, ROOM, 1);
    (void)snprintf(name, ROOM, "/rondo-long-path-%016" PRIx64, hash_text(path));
    return name;
}

struct mapped_path path_mapped(struct replay *replay, const char *recorded)
{
    const struct root *roots = replay->options.roots;
    const char *path = path_normalised(&replay->call_arena, recorded);
    size_t best = 0;
    for (size_t r = 1; r < replay->options.root_count; r++) {
        size_t length = strlen(roots[r].old);
        if (length >= strlen(roots[best].old) && strncmp(path, roots[r].old, length) == 0 &&
            (path[length] == '/' || path[length] == '\0'))
            best = r;
    }
    path += strlen(roots[best].old);
    if (strlen(roots[best].real) + strlen(path) >= PATH_MAX)
        path = short_name(replay, path);
    /* Under the name "." the root itself can be opened, but neither removed nor renamed. */
    char *mapped = path_joined(&replay->call_arena, roots[best].real, *path == '\0' ? "/." : path);
    return (struct mapped_path){mapped, best, strlen(roots[best].real), hash_text(mapped)};
}

uint64_t path_root_hash(struct replay *replay, struct mapped_path mapped)
{
    const char *root = path_joined(&replay->call_arena, replay->options.roots[mapped.root].real, "/.");
    return hash_text(root);
}

bool path_goes_up(const char *path)
{
    for (size_t length; *path != '\0'; path += length + (path[length] == '/'))
        if ((length = strcspn(path, "/")) == 2 && strncmp(path, "..", 2) == 0)
            return true;
    return false;
}

/* Returns the length of the root that holds an absolute path, or 0 if none does. */
static size_t root_length_of(const struct replay *replay, const char *path)
{
    for (size_t r = 0; r < replay->options.root_count; r++) {
        size_t length = strlen(replay->options.roots[r].real);
        if (strncmp(path, replay->options.roots[r].real, length) == 0 && (path[length] == '/' || path[length] == '\0'))
            return length;
    }
    return 0;
}

static bool look_at(struct replay *replay, const char *path, struct stat *status, int *links_left);

static void check_link(struct replay *replay, const char *link, int *links_left)
{
    char *target = arena_array(&replay->call_arena, PATH_MAX + 1, 1);
    if (syscall(SYS_readlinkat, AT_FDCWD, link, target, PATH_MAX) < 0 || --*links_left < 0)
        return; /* the link is gone, or the kernel would give up too */
    size_t checked = target[0] == '/' ? root_length_of(replay, target) : (size_t)(strrchr(link, '/') - link);
    if (checked == 0 || path_goes_up(target))
        replay_fail(replay, "%s is a symbolic link, which could lead out of the replay's directory", link);
    char *path = target[0] == '/'
                     ? target
                     : path_joined(&replay->call_arena, arena_string(&replay->call_arena, link, checked + 1), target);
    struct stat status;
    for (bool exists = true; exists && path[checked] != '\0';) {
        checked += 1 + strcspn(path + checked + 1, "/");
        exists = look_at(replay, arena_string(&replay->call_arena, path, checked), &status, links_left);
    }
}

static bool look_at(struct replay *replay, const char *path, struct stat *status, int *links_left)
{
    if (syscall(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISLNK(status->st_mode))
        check_link(replay, path, links_left);
    else if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        replay_fail(replay, "%s is a special file, which could lead out of the replay's directory", path);
    return true;
}

bool path_status(struct replay *replay, const char *path, struct stat *status)
{
    return look_at(replay, path, status, &(int){MOST_LINKS_FOLLOWED + 1});
}

static void check_parents(struct replay *replay, struct mapped_path mapped, bool make)
{
    char *path = mapped.path;
    size_t parent = (size_t)(strrchr(path, '/') - path);
    if (parent >= sizeof replay->checked)
        replay_fail(replay, "%.200s... is too long a path", path);
    if (strncmp(replay->checked, path, parent) == 0 && replay->checked[parent] == '\0')
        return;
    bool found = true;
    for (char *slash = path + mapped.root_length; found && (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        found = path_status(replay, path, &(struct stat){0});
        if (!found && make)
            make_directory(replay, path);
        found |= make;
    }
    if (found) {
        memcpy(replay->checked, path, parent);
        replay->checked[parent] = '\0';
    }
}

const char *path_within(struct replay *replay, const char *recorded, bool make_parents)
{
    struct mapped_path mapped = path_mapped(replay, recorded);
    check_parents(replay, mapped, make_parents);
    path_status(replay, mapped.path, &(struct stat){0});
    return mapped.path;
}

void path_make(struct replay *replay, struct mapped_path mapped)
{
    if ((path_flags(replay, mapped.hash) & (PATH_DIRECTORY | PATH_CREATED)) == PATH_DIRECTORY ||
        wants_directory(replay->call))
        make_directory(replay, mapped.path);
    else
        syscall(SYS_mknodat, AT_FDCWD, mapped.path, S_IFREG | 0644, 0);
}

const char *replay_path(struct replay *replay, const rondo_arg *arg)
{
    const rondo_call *call = replay->call;
    if (arg->text[0] == '\0')
        return "";
    bool found = !call->failed || found_one_already(call);
    struct mapped_path mapped = path_mapped(replay, arg->text);
    /* Any rank may have moved or removed the directory that was checked last. */
    if (replay->directories_change)
        replay->checked[0] = '\0';
    check_parents(replay, mapped, found);
    uint64_t flags = path_flags(replay, mapped.hash);
    bool made_by_job = (!call->failed && (flags_of_call(call, arg->text == call->file) & PATH_CREATED)) ||
                       ((flags & PATH_CREATED) && !(flags & PATH_REPLACED));
    if (!path_status(replay, mapped.path, &(struct stat){0}) && found && !made_by_job)
        path_make(replay, mapped);
    if (role_is(call, "unlink") || role_is(call, "rename"))
        unlinked_keep(replay, mapped);
    return mapped.path;
}

/* ROMIO takes the text before a colon as a file system type, and the rest as the path, which could lead anywhere. */
const char *replay_mpi_path(struct replay *replay, const rondo_arg *arg)
{
    const char *path = replay_path(replay, arg);
#ifdef ROMIO_VERSION
    if (strchr(path, ':') != NULL)
        return path_joined(&replay->call_arena, "ufs:", path);
#else
    if (strchr(path, ':') != NULL)
        replay_fail(replay, "this MPI may take the colon in %s for the end of a file system's name", path);
#endif
    return path;
}

void replay_permit(struct replay *replay, const char *path, int permissions)
{
    struct stat status;
    if (!replay->call->failed && (permissions & X_OK) && syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 &&
        S_ISREG(status.st_mode) && status.st_nlink == 1 && !(status.st_mode & S_IXUSR))
        syscall(SYS_fchmodat, AT_FDCWD, path, (status.st_mode & ACCESSPERMS) | S_IXUSR);
}
