#include "wrap/output.h"

#include "wrap/system.h"

#include <limits.h>
#include <stdio.h>

static int write_file(const char *path, int flags, struct bundle file)
{
    int fd = system_open(path, O_WRONLY | flags);
    if (fd < 0)
        return errno;
    int error = system_write_all(fd, file.data, file.size) ? 0 : errno;
    return system_close(fd) != 0 && error == 0 ? errno : error;
}

int output_write(const char *path, struct bundle file, uint64_t unique)
{
    /* Renaming would replace a pipe, or a device such as /dev/null. */
    struct stat status;
    bool exists = system_stat(AT_FDCWD, path, &status) == 0;
    if (exists && S_ISCHR(status.st_mode))
        return write_file(path, 0, file);
    if (exists && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EEXIST;
    if (!system_allows_file_of(file.size))
        return errno;

    char temporary[PATH_MAX + 32];
    (void)snprintf(temporary, sizeof temporary, "%.*s/.rondo.%016llx", (int)(strrchr(path, '/') - path), path,
                   (unsigned long long)unique);
    int error = write_file(temporary, O_CREAT | O_EXCL, file);
    if (error == 0 && syscall(SYS_renameat2, AT_FDCWD, temporary, AT_FDCWD, path, 0) != 0)
        error = errno;
    if (error != 0 && error != EEXIST)
        system_unlink(temporary, 0);
    return error;
}
