#include "base/command/install_prefix.h"

#include "base/error.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool find_prefix(char prefix[PATH_MAX], rondo_error *error)
{
    if (realpath("/proc/self/exe", prefix) == NULL)
        return set_error(error, "cannot find the installation through /proc/self/exe: %s", strerror(errno));
    int levels = fnmatch("*/libexec/rondo/rondo-+([!/])", prefix, FNM_EXTMATCH) == 0 ? 3 : 2;
    while (levels-- > 0 && strrchr(prefix, '/') != NULL)
        *strrchr(prefix, '/') = '\0';
    return true;
}
