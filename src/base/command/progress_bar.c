#include "base/command/progress_bar.h"

#include "base/launcher.h"
#include "base/wall_clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BAR = 40, MOST_ANCESTORS = 4 };

/* Reads a process's name and its parent's pid. It makes raw system calls, which a traced replay does not record. */
static bool describe_process(long pid, char *name, size_t room, long *parent)
{
    char path[64], line[256] = "";
    (void)snprintf(path, sizeof path, "/proc/%ld/stat", pid);
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    if (fd < 0)
        return false;
    syscall(SYS_read, fd, line, sizeof line - 1);
    syscall(SYS_close, fd);
    const char *open = strchr(line, '('), *close = strrchr(line, ')');
    if (open == NULL || close == NULL || strlen(close) < sizeof ") S 1")
        return false;
    (void)snprintf(name, room, "%.*s", (int)(close - open - 1), open + 1);
    *parent = strtol(close + strlen(") S "), NULL, 10);
    return true;
}

bool progress_has_terminal(void)
{
    char name[32], path[64], target[32] = "";
    long pid = getppid(), parent;
    for (int i = 0; i < MOST_ANCESTORS && describe_process(pid, name, sizeof name, &parent); i++, pid = parent) {
        if (!is_launcher_program(name))
            continue;
        (void)snprintf(path, sizeof path, "/proc/%ld/fd/2", pid);
        return readlink(path, target, sizeof target - 1) > 0 &&
               (strncmp(target, "/dev/pts/", 9) == 0 || strncmp(target, "/dev/tty", 8) == 0);
    }
    return isatty(STDERR_FILENO);
}

struct progress progress_begin(const char *whole, uint64_t total)
{
    double now = now_seconds();
    return (struct progress){whole, false, total, now, now};
}

void progress_update(struct progress *progress, uint64_t done)
{
    static const double SECONDS_BETWEEN_DRAWS = 0.2;
    double now = now_seconds();
    if (now - progress->last < SECONDS_BETWEEN_DRAWS)
        return;
    progress->last = now;
    progress->shown = true;
    char bar[BAR + 1] = "";
    double share = done < progress->total ? (double)done / (double)progress->total : 1;
    memset(bar, '#', (size_t)(share * BAR));
    (void)fprintf(stderr, "\r[%-*s] %3.0f%% of %s, %.0f s", BAR, bar, 100 * share, progress->whole,
                  now - progress->start);
}

void progress_clear(struct progress *progress)
{
    if (progress->shown)
        (void)fprintf(stderr, "\r%79s\r", "");
    progress->shown = false;
}
