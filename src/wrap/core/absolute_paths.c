#include "wrap/core/absolute_paths.h"

#include "base/bytes.h"
#include "base/raw_syscalls.h"
#include "compress/name_patterns.h"

bool path_of_descriptor(int fd, char *out, size_t room)
{
    /* This is a name pattern with one decimal number in it. snprintf() would need too much stack. */
    static const uint8_t LINK[] = "/proc/self/fd/\0d";
    char link[sizeof LINK * 10];
    name_expand((struct slice){LINK, sizeof LINK - 1}, (const int64_t[]){fd, 0}, link);
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, out, room - 1);
    if (length == (long)room - 1) {
        length = -1;
        errno = ENAMETOOLONG;
    }
    out[length < 0 ? 0 : length] = '\0';
    return out[0] == '/';
}

void path_cut_deleted(char *path)
{
    static const char DELETED[] = " (deleted)";
    size_t length = strlen(path);
    if (length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
        path[length - strlen(DELETED)] = '\0';
}

bool path_make_absolute(int directory, const char *path, char *out, size_t room)
{
    size_t used = 0;
    errno = 0;
    if (path[0] != '/') {
        bool found = directory == AT_FDCWD ? syscall(SYS_getcwd, out, room) > 0 && out[0] == '/'
                                           : path_of_descriptor(directory, out, room);
        used = found ? strlen(out) : 0;
        while (found && path[0] == '.' && (path[1] == '/' || path[1] == '\0'))
            path += 1 + strspn(path + 1, "/");
        if (used > 1 && used + 1 < room && path[0] != '\0')
            out[used++] = '/';
    }
    size_t length = strnlen(path, room - used - 1);
    memcpy(out + used, path, length);
    out[used + length] = '\0';
    errno = path[length] != '\0' || errno == ERANGE ? ENAMETOOLONG : errno;
    return out[0] == '/' && path[length] == '\0';
}

void path_of_file_name(const char *name, bool is_for_mpi, char *out, size_t room)
{
    int error = errno;
    out[0] = '\0';
    if (name != NULL && name[0] != '\0') {
        size_t prefix = strcspn(name, ":/");
        bool has_prefix = is_for_mpi && name[prefix] == ':' && prefix > 1;
        path_make_absolute(AT_FDCWD, has_prefix ? name + prefix + 1 : name, out, room);
    }
    errno = error;
}

bool path_has_type(const char *path, unsigned type)
{
    struct stat status;
    return raw_stat(AT_FDCWD, path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}
