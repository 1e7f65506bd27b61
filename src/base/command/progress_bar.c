#include "base/command/progress_bar.h"

#include "base/launcher.h"
#include "base/process_info.h"
#include "base/wall_clock.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BAR = 40, MOST_ANCESTORS = 4 };

bool progress_has_terminal(void)
{
    char path[64], target[32] = "";
    struct process_info process = {.parent = getppid()};
    for (int i = 0; i < MOST_ANCESTORS && process_describe(process.parent, &process); i++) {
        if (!is_launcher_program(process.name))
            continue;
        (void)snprintf(path, sizeof path, "/proc/%ld/fd/2", process.pid);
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
