#include "base/command/output_permissions.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char ACL[] = "system.posix_acl_access";

mode_t permissions_default(bool is_directory)
{
    mode_t mask = umask(0);
    umask(mask);
    return (is_directory ? ACCESSPERMS : DEFFILEMODE) & ~mask;
}

/* Returns the group and other bits that one trace allows. If either file has an access control list, or their groups
 * differ, the same bits do not stand for the same people. Only what the trace allows everyone is then allowed. */
static mode_t allowed_by(const char *path, gid_t group, bool has_list)
{
    struct stat trace;
    if (stat(path, &trace) != 0 || getxattr(path, ACL, NULL, 0) > 0)
        return 0;
    mode_t bits = trace.st_mode & 066, everyone = bits & bits >> 3;
    bits = trace.st_gid == group && !has_list ? bits : everyone << 3 | everyone;
    return bits | (bits & 044) >> 2; /* whoever may read may also enter a directory */
}

bool permissions_follow(int fd, mode_t wanted, const char *const *traces)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    bool has_list = fgetxattr(fd, ACL, NULL, 0) > 0;
    for (; *traces != NULL; traces++)
        wanted &= S_IRWXU | allowed_by(*traces, status.st_gid, has_list);
    return fchmod(fd, wanted | (status.st_mode & S_ISGID)) == 0;
}

bool permissions_follow_at(const char *path, mode_t wanted, const char *const *traces)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_set = fd >= 0 && permissions_follow(fd, wanted, traces);
    if (fd >= 0)
        close(fd);
    return is_set;
}
