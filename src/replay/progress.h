/* Rank 0's progress bar, on standard error. */
#ifndef RONDO_REPLAY_PROGRESS_H
#define RONDO_REPLAY_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool shown;
    uint64_t total, next_tick;
    double start, last;
};

/* Whether standard error ends up on a terminal, perhaps through the launcher's pipes. */
bool progress_has_terminal(void);
void progress_update(struct progress *progress, uint64_t done);
void progress_clear(const struct progress *progress);

#endif
