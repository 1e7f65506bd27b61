#include "replay/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

char *path_mapped(struct replay *replay, const char *recorded)
{
    size_t root = strlen(replay->root), used = root;
    char *path = arena_array(&replay->call_arena, root + strlen(recorded) + sizeof "/.", 1);
    memcpy(path, replay->root, root);
    for (size_t length; *recorded != '\0'; recorded += length + (recorded[length] == '/')) {
        length = strcspn(recorded, "/");
        if (length == 2 && strncmp(recorded, "..", 2) == 0) {
            while (used > root && path[--used] != '/')
                continue;
        } else if (length > 1 || (length == 1 && *recorded != '.')) {
            path[used++] = '/';
            memcpy(path + used, recorded, length);
            used += length;
        }
    }
    /* By this name the directory itself can be opened, but neither removed nor renamed. */
    memcpy(path + used, used == root ? "/." : "", used == root ? sizeof "/." : 1);
    return path;
}

uint64_t path_hash(const char *mapped)
{
    return hash_bytes(mapped, strlen(mapped), 0);
}

/* Returns whether the path exists. */
static bool check_component(struct replay *replay, const char *path)
{
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISLNK(status.st_mode))
        replay_fail(replay, "%s is a symbolic link, which could lead out of %s", path, replay->root);
    return true;
}

static void make_directory(struct replay *replay, const char *path)
{
    if (syscall(SYS_mkdirat, AT_FDCWD, path, 0777) != 0 && errno != EEXIST)
        replay_fail(replay, "cannot create %s: %s", path, strerror(errno));
}

static void check_parents(struct replay *replay, char *path, bool make)
{
    size_t parent = (size_t)(strrchr(path, '/') - path);
    if (strncmp(replay->checked, path, parent) == 0 && replay->checked[parent] == '\0')
        return;
    bool exists = true;
    for (char *slash = path + strlen(replay->root); exists && (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        exists = check_component(replay, path);
        if (!exists && make)
            make_directory(replay, path);
        exists |= make;
    }
    if (exists && parent < sizeof replay->checked) {
        memcpy(replay->checked, path, parent);
        replay->checked[parent] = '\0';
    }
}

const char *path_within(struct replay *replay, const char *recorded, bool make_parents)
{
    char *path = path_mapped(replay, recorded);
    check_parents(replay, path, make_parents);
    check_component(replay, path);
    return path;
}

static bool wants_directory(const rondo_call *call)
{
    return has_role(call, "mkdir") || has_role(call, "rmdir") || has_constant(call, "atflags", "AT_REMOVEDIR") ||
           has_constant(call, "oflags", "O_DIRECTORY") || has_constant(call, "oflags", "O_TMPFILE");
}

const char *replay_path(struct replay *replay, const rondo_arg *arg)
{
    const rondo_call *call = replay->call;
    if (arg->text[0] == '\0')
        return "";
    bool found = !call->failed || found_one_already(call);
    /* Another rank may have moved or removed the directory that was checked last. */
    if (!has_role(call, "stat"))
        replay->checked[0] = '\0';
    const char *path = path_within(replay, arg->text, found);
    if (has_role(call, "rename"))
        replay->checked[0] = '\0';
    if (!found || table_get(&replay->arena, &replay->made, path_hash(path)) != 0 || check_component(replay, path))
        return path;
    if (wants_directory(call))
        make_directory(replay, path);
    else
        syscall(SYS_mknodat, AT_FDCWD, path, S_IFREG | 0644, 0);
    return path;
}

/* ROMIO takes what comes before a colon for a kind of file system, and the rest for a path that may lead anywhere. */
const char *replay_mpi_path(struct replay *replay, const rondo_arg *arg)
{
    const char *path = replay_path(replay, arg);
    if (strchr(path, ':') == NULL)
        return path;
    char *prefixed = arena_array(&replay->call_arena, sizeof "ufs:" + strlen(path), 1);
    (void)sprintf(prefixed, "ufs:%s", path);
    return prefixed;
}
