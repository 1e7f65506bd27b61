#include "wrap/core/warnings.h"

#include "base/raw_syscalls.h"
#include "base/utf8.h"
#include "wrap/core/settings.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"

#include <stdarg.h>
#include <stdio.h>

static struct stat first_stderr;

void warn_start(void)
{
    raw_stat(STDERR_FILENO, "", &first_stderr);
}

static bool has_stderr(void)
{
    struct stat now;
    return raw_stat(STDERR_FILENO, "", &now) == 0 &&
           (S_ISCHR(now.st_mode) || (now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino));
}

/* Discards any SIGPIPE or SIGXFSZ that the write raises, since it would kill the program. */
static void write_line(const char *line, size_t size)
{
    uint64_t mask = raw_block_signals(), pending = 0;
    syscall(SYS_rt_sigpending, &pending, sizeof pending);
    if (!raw_write_all(STDERR_FILENO, line, size)) {
        uint64_t raised = (errno == EPIPE   ? 1UL << (SIGPIPE - 1)
                           : errno == EFBIG ? 1UL << (SIGXFSZ - 1)
                                            : 0) &
                          ~pending;
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    raw_restore_signals(mask);
}

static __attribute__((format(printf, 1, 0))) void print(const char *format, va_list arguments)
{
    char line[1024] = "rondo: ";
    size_t length = strlen(line);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    utf8_sanitize(line);
    length = strlen(line);
    line[length] = '\n';
    if (has_stderr())
        write_line(line, length + 1);
}

void warn_user(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void warn_of_fault(const char *format, ...)
{
    static atomic_bool has_warned; /* a process can move to another shared state */
    if (atomic_exchange(&has_warned, true) || atomic_exchange(&shared_state->faults.has_warned, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void warn_of_unusable_spool(int error)
{
    warn_user("cannot use RONDO_SPOOL %.300s: %s; using the default", settings.values[SETTING_SPOOL],
              tracer_error_text(error));
}

void warn_of_lesser_faults(bool lacks_memory, int spool_error, int saver_error)
{
    if (lacks_memory)
        warn_of_fault("memory ran out, so the trace lacks some calls; 'rondo info' counts them");
    else if (spool_error != 0)
        warn_of_fault("cannot keep the job's journals: %s; the trace is written, but a crash would have lost it",
                      tracer_error_text(spool_error));
    else if (saver_error != 0)
        warn_of_fault("cannot start rondo-saver: %s; the trace is written, but a crash would have left it on the node",
                      tracer_error_text(saver_error));
}
