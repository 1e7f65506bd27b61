/* rondo-replay has no tracer, so it records by running rondo-replay-traced with the same arguments. */
#include "base/command/install_prefix.h"
#include "base/error.h"
#include "replay/recording.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool recording_start(const char *output, char **argv)
{
    char prefix[PATH_MAX], path[PATH_MAX + 64];
    rondo_error error;
    if (find_prefix(prefix, &error)) {
        (void)snprintf(path, sizeof path, "%s/libexec/rondo/rondo-replay-traced." OWN_MPI_NAME, prefix);
        if (setenv("RONDO_OUTPUT", output, 1) == 0)
            execv(path, argv);
        set_error(&error, "cannot run %s: %s", path, strerror(errno));
    }
    (void)fprintf(stderr, "rondo: %s\n", error.message);
    return false;
}
