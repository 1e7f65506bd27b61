/* In rondo-replay-traced the tracer is already running. Replay's own summary and messages may go to a file, so they are
 * written with raw system calls, which the tracer does not see. */
#include "replay/recording.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static ssize_t write_untraced(void *fd, const char *data, size_t size)
{
    return syscall(SYS_write, (int)(intptr_t)fd, data, size);
}

bool recording_start(const char *output, char **argv)
{
    (void)output, (void)argv;
    FILE *out = fopencookie((void *)STDOUT_FILENO, "w", (cookie_io_functions_t){.write = write_untraced});
    FILE *errors = fopencookie((void *)STDERR_FILENO, "w", (cookie_io_functions_t){.write = write_untraced});
    if (out != NULL && errors != NULL && setvbuf(errors, NULL, _IONBF, 0) == 0) {
        stdout = out;
        stderr = errors;
    }
    return true;
}
